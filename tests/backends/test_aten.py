"""What is particular to the PyTorch provider. Its results are the operator suite's business."""

import os
import pathlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import arrays
from harness.programs import ROOT
from infini import ops

pytestmark = pytest.mark.needs("aten")

ADD, GELU, GEMM = ({"implementation_index": index} for index in (1, 9, 2))
PACKAGE = pathlib.Path(ops.__file__).parent


@pytest.fixture
def torch():
    """Not at the top, so that a build without the provider collects this file without PyTorch."""
    import torch

    return torch


def test_it_is_the_last_resort_at_its_own_index():
    # Which operators it has is the business of test_generated_pages.py.
    its_own = {operator for operator, *_, name in ops.providers() if name == "aten"}
    providers = [row for row in ops.providers() if row[0] in its_own and row[3] != "aten_gelu"]
    last = {(operator, platform): rest for operator, platform, *rest in providers}
    first = ["add", "reshape_and_cache", "rotary_embedding", "scaled_dot_product_attention"]
    indices = dict.fromkeys(first, 1) | {"gemm": 2}
    for (operator, _), provider in last.items():
        assert provider == [indices.get(operator, 8), "aten"]


def outcomes(*steps, site=PACKAGE.parents[1]):
    """In a new process, what the provider says after each step. The native one must always work."""
    attempt = """
x = numpy.ones(3)
ops.add(x, x, x)
assert (x == 2).all()
try:
    ops.add(x, x, x, implementation_index=1)
    print(x)
except NotImplementedError as error:
    print(str(error).partition("index 1 (aten) declines: ")[2])
"""
    script = "import ctypes, numpy, sys\nfrom infini import ops\n" + attempt.join([*steps, ""])
    environment = {**os.environ, "PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    return printed.splitlines()


@pytest.mark.needs("cpu")
def test_it_waits_for_the_caller_to_load_pytorch():
    not_loaded = (
        "assert 'torch' not in sys.modules and 'libc10' not in open('/proc/self/maps').read()"
    )
    first, second, loaded = outcomes("", not_loaded, "import torch")
    assert first == second == "PyTorch is not loaded; import torch, or link with libtorch, first"
    assert loaded == "[4. 4. 4.]"


def load_empty_torch(root, version):
    """The step that loads a PyTorch with none of its functions."""
    library, package = root / "lib/libtorch_cpu.so", root / "share/cmake/Torch"
    library.parent.mkdir()
    compiler = [os.environ.get("CXX", "c++"), "-shared", "-xc++", os.devnull]
    subprocess.run([*compiler, f"-Wl,-soname,{library.name}", "-o", library], check=True)
    if version:
        package.mkdir(parents=True)
        (package / "TorchConfigVersion.cmake").write_text(f'set(PACKAGE_VERSION "{version}")\n')
    return f"ctypes.CDLL({str(library)!r})"


@pytest.mark.needs("cpu")
@pytest.mark.parametrize(
    ("version", "reason"),
    [
        ("1.2.3", "it was built with PyTorch {}, but this process has 1.2.3; build InfiniOps"),
        ("", "PyTorch's version can't be read from"),
        ("{}", "its library can't be loaded: "),
    ],
)
def test_it_declines_another_pytorch(torch, tmp_path, version, reason):
    built_with = re.match(r"\d+\.\d+\.\d+", torch.__version__)[0]
    (outcome,) = outcomes(load_empty_torch(tmp_path, version.format(built_with)))
    assert outcome.startswith(reason.format(built_with))


@pytest.mark.needs("cpu")
def test_it_declines_without_its_library(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "infini/ops", ignore=shutil.ignore_patterns("*_aten.so"))
    (outcome,) = outcomes("import torch", site=tmp_path)
    assert "libinfiniops_aten.so: cannot open shared object file" in outcome


@pytest.mark.needs("cpu")
def test_by_its_index_gelu_has_pytorchs_bits(torch):
    x, out = torch.linspace(-9, 9, 999), torch.empty(999)
    ops.gelu(x, "none", out, **GELU)
    assert torch.equal(out, torch.nn.functional.gelu(x))


@pytest.mark.needs("cpu")
def test_views_are_not_copied(torch):
    a, b, y = torch.ones(40, 64)[:, :32], torch.ones(48, 32).T, torch.ones(48, 40).T
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True
    ) as profile:
        ops.gemm(a, b, y, y=y, **GEMM)
        ops.add(y, a[:, :1], y, **ADD)
        ops.gelu(y, "tanh", y, **GELU)
    called = {event.name for event in profile.events()}
    assert {"aten::baddbmm_", "aten::add", "aten::gelu"} <= called
    assert not any(event.cpu_memory_usage for event in profile.events())
    assert (y == 34).all()


@pytest.mark.needs("cpu")
def test_pytorchs_modes_do_not_reach_a_call_and_outlive_it(torch):
    from torch.utils.flop_counter import FlopCounterMode

    a, y = arrays.random((64, 64), "float32"), arrays.output((64, 64), "float32")
    with torch.autocast("cpu", torch.bfloat16), FlopCounterMode(display=False) as counter:
        ops.gemm(a[::-1], np.eye(64, dtype="float32"), y, **GEMM)
        assert counter.get_total_flops() == 0
        weight = torch.ones(2, 2, requires_grad=True)
        product = weight @ weight
        assert (product.dtype, product.requires_grad) == (torch.bfloat16, True)
        assert counter.get_total_flops() == 16
    arrays.assert_equal(arrays.take_result(y), a[::-1])


@pytest.mark.needs("cpu")
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_scalar_too_large_for_float32_is_infinite(dtype):
    ones, out = np.ones((2, 2), dtype), arrays.output((2, 2), dtype)
    ops.add(ones, ones, 1e300, out, **ADD)
    arrays.assert_equal(arrays.take_result(out), np.inf)
    ops.gemm(ones, ones, ones, 1, -1e300, y=out, **GEMM)
    arrays.assert_equal(arrays.take_result(out), -np.inf)


@pytest.mark.needs("cpu")
def test_it_declines_a_weight_packed_for_the_cpu(torch):
    a = np.ones((4, 4), "float32")
    with pytest.raises(NotImplementedError, match=r"\(aten\) declines: it can't read a packed"):
        ops.gemm(a, ops.PackedWeight(a), np.empty_like(a), **GEMM)


@pytest.mark.needs("nvidia")
@pytest.mark.needs("hardware")
def test_pytorchs_tf32_setting_is_not_enough(torch, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    a, y = torch.randn(2, 256, 256, device="cuda")
    ops.gemm(a, torch.eye(256, device="cuda"), a.new_zeros(256), y=y, **GEMM)
    assert torch.equal(y, a)


@pytest.mark.needs("nvidia")
@pytest.mark.needs("hardware")
def test_a_prefill_is_ours_by_default_though_pytorch_is_loaded(torch):
    q, k, v = torch.randn(3, 2, 4, 128, 64, device="cuda").half()
    named, by_default, graph = torch.empty_like(q), torch.empty_like(q), torch.cuda.CUDAGraph()
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        ops.scaled_dot_product_attention(q, k, v, named, implementation_index=0)
        with torch.cuda.graph(graph):
            ops.scaled_dot_product_attention(q, k, v, by_default)
    graph.replay()
    assert torch.equal(by_default, named)


def configure(folder, *options, has_torch):
    """Runs CMake with a Python that has PyTorch or not."""
    if not has_torch:
        (folder / "torch.py").write_text("raise ImportError")
    command = ["cmake", "-S", ROOT, "-B", folder / "build", "-DINFINI_OPS_BUILD_EXAMPLES=OFF"]
    return subprocess.run(
        [*command, f"-DPython_EXECUTABLE={sys.executable}", *options],
        env={**os.environ, "PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.builds
@pytest.mark.parametrize(
    ("options", "has_torch", "is_built"),
    [
        ([], True, False),
        (["-DAUTO_DETECT_BACKENDS=ON"], True, True),
        (["-DAUTO_DETECT_BACKENDS=ON"], False, False),
        (["-DAUTO_DETECT_BACKENDS=ON", "-DWITH_TORCH=OFF"], True, False),
    ],
)
def test_detection(tmp_path, options, has_torch, is_built):
    result = configure(tmp_path, *options, has_torch=has_torch)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "build/src/backends/aten").exists() == is_built


@pytest.mark.builds
def test_asking_for_it_without_pytorch_stops_the_build(tmp_path):
    result = configure(tmp_path, "-DWITH_TORCH=ON", has_torch=False)
    assert result.returncode != 0
    assert "can't import torch 2.5 or later" in " ".join(result.stderr.split())
