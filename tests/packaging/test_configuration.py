"""CMake's options, and what it detects."""

import subprocess
import sys

import pytest
from builds import MARKS, PRESET, build
from harness.programs import ROOT, run

pytestmark = MARKS

USES = {
    "gelu": "ops.gelu(x, 'none', y); assert np.allclose(y, x)",
    "linear": "ops.linear(x, ops.PackedWeight(x, True), out=y); assert (y == x @ x.T).all()",
}


@pytest.mark.parametrize("name", USES)
def test_an_operator_alone(tmp_path, name):
    bindings = ["-DGENERATE_PYTHON_BINDINGS=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    build(ROOT, tmp_path, *bindings, f"-DINFINI_OPS_OPS={name}")
    program = f"""
import numpy as np
from infini import ops
assert ops.__file__.startswith({str(tmp_path)!r}), ops.__file__
x, y = np.array([[10.0, 20], [30, 40]]), np.empty((2, 2))
{USES[name]}
print(*(name for name in {["add", *USES]} if hasattr(ops, name) or hasattr(ops, name.title())))
"""
    result = run(sys.executable, "-c", program, cwd=tmp_path, PYTHONPATH=tmp_path / "python")
    assert result.stdout.split() == [name]


def configure(folder, *options):
    """CMake's exit status, and what it printed with the line breaks undone."""
    command = ["cmake", "-S", ROOT, "-B", folder / "build", *PRESET, *options]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize(
    ("device_file", "options", "chosen"),
    [
        ("nvidia0", [], "CPU ON, accelerator 'nvidia'"),
        ("nvidiactl", [], "CPU ON, accelerator ''"),
        ("nvidia0", ["-DAUTO_DETECT_DEVICES=OFF"], "CPU ON, accelerator ''"),
        ("nvidia0", ["-DWITH_NVIDIA=OFF"], "CPU ON, accelerator ''"),
        ("nvidia0", ["-DWITH_CPU=OFF"], "CPU OFF, accelerator 'nvidia'"),
        ("mxcd", ["-DWITH_NVIDIA=ON"], "CPU ON, accelerator 'nvidia'"),
    ],
)
def test_detection_needs_a_device_and_yields_to_options(tmp_path, device_file, options, chosen):
    libraries = [f"cuda/lib64/lib{name}.so" for name in ("cudart", "cublas", "cublasLt")]
    for name in (f"dev/{device_file}", "cuda/bin/nvcc", "cuda/include/cublasLt.h", *libraries):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    machine = [f"-DINFINI_OPS_DEVICE_DIR={tmp_path}/dev", f"-DCUDAToolkit_ROOT={tmp_path}/cuda"]
    status, text = configure(tmp_path, "-DAUTO_DETECT_DEVICES=ON", *machine, *options)
    assert status == 0, text
    assert chosen in text


def configure_with_onednn(folder, version, runtime, *options):
    """Its oneDNN is an empty library, linked with `runtime`."""
    header, library = folder / "oneapi/dnnl/dnnl_version.h", folder / "libdnnl.so"
    header.parent.mkdir(parents=True)
    major, minor = version.split(".")
    header.write_text(f"#define DNNL_VERSION_MAJOR {major}\n#define DNNL_VERSION_MINOR {minor}\n")
    run("g++", "-shared", "-o", library, "-Wl,--no-as-needed", f"-l{runtime}")
    paths = [f"-DINFINI_OPS_ONEDNN_INCLUDE_DIR={folder}", f"-DINFINI_OPS_ONEDNN_LIBRARY={library}"]
    return configure(folder, "-DCMAKE_CXX_COMPILER=g++", "-DWITH_TORCH=OFF", *paths, *options)


@pytest.mark.parametrize(
    ("runtime", "options", "is_built"),
    [("gomp", [], True), ("gomp", ["-DWITH_ONEDNN=OFF"], False), ("m", [], False)],
)
def test_onednn_is_detected_if_it_fits(tmp_path, runtime, options, is_built):
    detect = "-DAUTO_DETECT_BACKENDS=ON"
    status, text = configure_with_onednn(tmp_path, "3.13", runtime, detect, *options)
    assert status == 0, text
    assert ("oneDNN 3.13" in text) == is_built


@pytest.mark.parametrize(
    ("version", "runtime", "reason"),
    [("2.3", "gomp", "is 2.3; expected 2.6 to 3.x"), ("3.13", "m", "compiler's OpenMP runtime")],
)
def test_a_onednn_that_does_not_fit_is_an_error(tmp_path, version, runtime, reason):
    status, text = configure_with_onednn(tmp_path, version, runtime, "-DWITH_ONEDNN=ON")
    assert status != 0
    assert reason in text


def test_options_that_are_accepted_and_not_needed(tmp_path):
    status, text = configure(tmp_path, "-DINFINI_RT_ROOT=/nowhere", "-DWITH_LINKED=OFF")
    assert status == 0, text
    assert "Warning" not in text


def test_an_old_dlpack_header_names_the_versions_needed(tmp_path, monkeypatch):
    for name in ("tvm_ffi/__init__.py", "tvm_ffi/include/dlpack/dlpack.h"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    bindings = ["-DGENERATE_PYTHON_BINDINGS=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    status, text = configure(tmp_path, *bindings)
    assert status != 0
    assert "too old. The bindings need that of apache-tvm-ffi 0.1.6 or PyTorch 2.10" in text


def test_an_unknown_operator_is_an_error(tmp_path):
    status, text = configure(tmp_path, "-DINFINI_OPS_OPS=gemm,gelato")
    assert status != 0
    assert "INFINI_OPS_OPS names 'gelato'; the operators are abs, " in text


@pytest.mark.parametrize(
    ("platform", "variable"),
    [
        ("NVIDIA", "CUDAToolkit_ROOT"),
        ("ILUVATAR", "COREX_ROOT"),
        ("METAX", "MACA_PATH"),
        ("MOORE", "MUSA_ROOT"),
        ("HYGON", "DTK_ROOT"),
    ],
)
def test_a_missing_sdk_names_its_variable(tmp_path, platform, variable):
    status, text = configure(tmp_path, f"-DWITH_{platform}=ON", f"-D{variable}={tmp_path}")
    assert status != 0
    assert f"Set {variable} to its root" in text
