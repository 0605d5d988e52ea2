"""What is particular to aclnn: its limits, its two phases, and the runtime under it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from harness import arrays, devices, plugins, programs, references
from harness.arrays import HALVES, Layout, output, place, random, take_result
from infini import ops

pytestmark = pytest.mark.needs("aclnn")
on_standin = pytest.mark.needs("standin")

TESTS = programs.ROOT / "tests"


def tangled(rank):
    """Every other dimension runs backwards, and no two can merge."""
    return Layout(((-1, 1) * rank)[:rank], (1,) * rank, tuple(range(rank)))


def padded(rank):
    return Layout((1,) * rank, (1,) * rank, tuple(range(rank)))


def test_twelve_dimensions_that_run_backwards(gelu):
    x = random((2,) * 12, "bfloat16")
    out = output(x.shape, x.dtype, padded(12))
    gelu(place(x, tangled(12)), "none", out)
    references.assert_gelu(take_result(out), x, "none", gelu.limits)


def test_ten_batch_dimensions_that_run_backwards(gemm):
    a, b, c = (random((2,) * 12, "float16", seed) for seed in range(3))
    y = output(c.shape, c.dtype, padded(12))
    gemm(*(place(values, tangled(12)) for values in (a, b, c)), 0.3, 0.7, y=y)
    references.assert_gemm(take_result(y), a, b, c, 0.3, 0.7)


def test_every_offset_from_the_32_byte_boundary(add):
    first, second = random(40, "int8", 1), random(40, "int8", 2)
    for offset in range(32):
        layout = Layout((1,), (0,), (0,), offset)
        out = output(40, "int8", layout)
        add(place(first, layout), second, out)
        arrays.assert_equal(take_result(out), first + second)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_an_integer_alpha_keeps_more_bits_than_a_float(add, dtype):
    out = output(2, dtype)
    add(np.zeros(2, dtype), np.ones(2, dtype), 2**24 + 1, out)
    arrays.assert_equal(take_result(out), 2**24 + 1)


@pytest.mark.parametrize(("alpha", "beta"), [(2**-23, 1), (1, -(2**-23)), (2**-22, 2**-22)])
def test_scalars_at_the_cut_off_accumulate_into_a_batch(gemm, alpha, beta):
    a, b = random((3, 4, 5), "float32", 1) / np.float32(alpha), random((3, 5, 6), "float32", 2)
    c = random((3, 4, 6), "float32", 3) / np.float32(beta)
    y = place(c)
    gemm(a, b, y, alpha, beta, y=y)
    references.assert_gemm(take_result(y), a, b, c, alpha, beta)


@on_standin
@pytest.mark.parametrize("dtype", [*HALVES, "float32"])
@pytest.mark.parametrize(
    ("batch", "has_bias", "expected"),
    [
        ((), False, "aclnnMm"),
        ((), True, "aclnnAddmm"),
        ((3,), False, "aclnnBatchMatMul"),
        ((3,), True, "aclnnBaddbmm"),
    ],
)
def test_a_linear_layer_is_one_launch(gemm, dtype, batch, has_bias, expected):
    x, weight = random((*batch, 4, 5), dtype, 1), random((*batch, 6, 5), dtype, 2)
    bias, y = random(6, dtype, 3) if has_bias else None, output((*batch, 4, 6), dtype)
    before = gemm.device.standin.calls()
    gemm(x, weight, bias, trans_b=True, y=y)
    launches = {
        name: count - before.get(name, 0)
        for name, count in gemm.device.standin.calls().items()
        if name.startswith("aclnn") and count > before.get(name, 0)
    }
    assert launches == {f"{expected}GetWorkspaceSize": 1, expected: 1}
    references.assert_gemm(take_result(y), x, weight.swapaxes(-1, -2), bias)


@on_standin
@pytest.mark.parametrize("chip", ["Ascend910B3", "Ascend910_9391", "Ascend950PR_9599"])
@pytest.mark.parametrize(("dtype", "large"), [("float16", 2048), ("bfloat16", 256)])
@pytest.mark.parametrize("batch", [(), (3,)])
def test_halves_round_once_on_every_chip(gemm, monkeypatch, chip, dtype, large, batch):
    """The product, large + 1, has no half of its own."""
    monkeypatch.setenv("STANDIN_ASCEND_SOC", chip)
    a, y = np.tile(np.array([large, 1], dtype), (*batch, 2, 1)), output((*batch, 2, 2), dtype)
    gemm(a, np.ones((*batch, 2, 2), dtype), np.full(2, -large, dtype), y=y)
    arrays.assert_equal(take_result(y), 1)


@on_standin
@pytest.mark.parametrize("base_format", [0, 1, 2, 30])
@pytest.mark.parametrize("tiled_format", [3, 4, 29])
def test_torch_npus_tiled_formats_are_refused(accelerator, monkeypatch, base_format, tiled_format):
    plugins.Plugin("ascend", monkeypatch)
    x = np.ones((2, 2), "float32")
    with devices.Mirror(accelerator) as mirror:
        plain, tiled = (plugins.PluginTensor(mirror(x), f) for f in (base_format, tiled_format))
        with pytest.raises(ValueError, match=f"add: out: .*format {tiled_format}.*npu_format_cast"):
            ops.add(plain, plain, tiled)
        with pytest.raises(ValueError, match=f"PackedWeight: b: .*format {tiled_format}"):
            ops.PackedWeight(tiled)
        ops.add(plain, plain, plain)
    arrays.assert_equal(x, 2)


@on_standin
@pytest.mark.parametrize("stream", [None, 0])
def test_a_call_follows_what_torch_npu_has_queued_on_the_host(accelerator, monkeypatch, stream):
    plugin, x, y = (
        plugins.Plugin("ascend", monkeypatch),
        np.ones(3, "float32"),
        output(3, "float32"),
    )
    with devices.Mirror(accelerator) as mirror:
        plugin.host_queue.append(lambda: ops.add(*mirror([x, x, x])))
        ops.add(*map(plugins.PluginTensor, mirror([x, x, y])), stream=stream)
    arrays.assert_equal(take_result(y), 4)


@on_standin
def test_a_given_stream_still_overrides_torch_npus(accelerator, monkeypatch):
    plugins.Plugin("ascend", monkeypatch)
    standin, x = accelerator.standin, np.ones(3, "float32")
    stream = standin.create_stream()
    with devices.Mirror(accelerator) as mirror:
        ops.add(*map(plugins.PluginTensor, mirror([x, x, x])), stream=stream)
        standin.synchronize(stream)
        assert standin.download(mirror(x).address, x.nbytes).view("float32").tolist() == [2] * 3


def multiply_ones(gemm):
    """A product that stages nothing, so its only scratch is the workspace of its executor."""
    ones, y = np.ones((2, 2), "float32"), output((2, 2), "float32")
    gemm(ones, ones, y)
    arrays.assert_equal(take_result(y), 2)


@on_standin
def test_an_executor_that_gets_no_workspace_is_destroyed(gemm):
    standin = gemm.device.standin
    ops.Gemm.clear_cache()
    objects = standin.live_objects()
    standin.fail_next("aclrtMalloc")
    with pytest.raises(RuntimeError, match=r"aclrtMalloc failed with status 361001$"):
        multiply_ones(gemm)
    assert standin.live_objects() == objects
    multiply_ones(gemm)


@on_standin
def test_an_error_has_the_vendors_explanation(accelerator):
    on_host = np.zeros(64, "float32")
    x = devices.RawTensor(on_host.ctypes.data, (4,), (1,), "float32", "ascend")
    objects = accelerator.standin.live_objects()
    with pytest.raises(RuntimeError, match="gelu: aclnnGeluV2 failed with status 161002: EZ1001"):
        ops.gelu(x, "none", x, implementation_index=1)
    assert accelerator.standin.take_violations() == ["aclnnGeluV2: x is not in device memory"]
    assert accelerator.standin.live_objects() == objects


@on_standin
def test_scratch_can_be_allocated_during_a_capture(accelerator):
    standin, stream = accelerator.standin, accelerator.standin.create_stream()
    ones, y = np.ones((2, 2), "float32"), output((2, 2), "float32")
    with devices.Mirror(accelerator) as mirror:
        standin.begin_capture(stream)
        ops.gemm(mirror(ones), mirror(ones), mirror(y), stream=stream)
        standin.replay(standin.end_capture(stream), stream)
        standin.synchronize(stream)
    arrays.assert_equal(take_result(y), 2)


FIRST_CALL = """
import ctypes, sys
import numpy as np
from harness import devices
from infini import ops

(device,) = devices.choose(["ascend"])
if sys.argv[1] == "initialized":
    assert ctypes.CDLL(devices.loaded_standin_sdk() / "lib64/libascendcl.so").aclInit(None) == 0
mirror = devices.Mirror(device)
a, y = (mirror(np.ones((2, 2), "float32")) for _ in range(2))
ops.gemm(a, a, y, stream=device.standin.create_stream())
print(device.standin.take_violations(), device.standin.live_objects())
"""


@on_standin
@pytest.mark.parametrize("runtime", ["fresh", "initialized", "without graphs"])
def test_a_process_makes_its_first_call_and_exits_with_work_queued(runtime):
    """The stand-in aborts on any call from a static destructor."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "STANDIN_ASCEND_NO_GRAPHS": str(int(runtime == "without graphs")),
    }
    command = [sys.executable, "-c", FIRST_CALL, runtime]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "[] {'allocation': 1}\n", "")


@on_standin
def test_a_missing_sdk_stops_the_configure_step(tmp_path):
    command = ["cmake", "-S", programs.ROOT, "-B", tmp_path / "build", "-DWITH_ASCEND=ON"]
    environment = {**os.environ, "ASCEND_HOME_PATH": str(tmp_path / "nothing")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode != 0
    assert "Set ASCEND_HOME_PATH to its root" in " ".join(result.stderr.split())


@on_standin
@pytest.mark.builds
def test_a_build_without_the_driver_runs_where_there_is_one(tmp_path):
    sdk, build, site = devices.loaded_standin_sdk(), tmp_path / "build", tmp_path / "site"
    options = [
        *("-GNinja", "-DWITH_ASCEND=ON", "-DWITH_CPU=OFF", "-DGENERATE_PYTHON_BINDINGS=ON"),
        programs.WARNINGS_AS_IN_PRESETS,
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-DCMAKE_INSTALL_PREFIX={site / 'infini'}",
        f"-DINFINI_OPS_ASCEND_DRIVER={tmp_path / 'driver'}",
    ]
    for step in (["-B", build, *options], ["--build", build], ["--install", build]):
        programs.run("cmake", *step, cwd=programs.ROOT, ASCEND_HOME_PATH=sdk, CCACHE_BASEDIR=build)
    assert "def gemm(" in (site / "infini/ops/_native.pyi").read_text()

    (tmp_path / "driver").symlink_to(sdk / "driver/lib64/driver")
    result = programs.run(sys.executable, "-c", FIRST_CALL, "fresh", PYTHONPATH=f"{site}:{TESTS}")
    assert result.stdout == "[] {'allocation': 1}\n"
