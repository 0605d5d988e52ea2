"""The ways to configure, build and install the library, each tried as a user would."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from harness.programs import ROOT, WARNINGS_AS_IN_PRESETS, run
from infini.ops.declarations import DECLARATIONS

pytestmark = [pytest.mark.builds, pytest.mark.needs("cpu"), pytest.mark.needs("native")]

PRESET = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", WARNINGS_AS_IN_PRESETS]

USES = {
    "add": "ops.add(x, x, y); assert (y == x + x).all()",
    "gelu": "ops.gelu(x, 'none', y); assert np.allclose(y, x)",
    "linear": "ops.linear(x, ops.PackedWeight(x, True), out=y); assert (y == x @ x.T).all()",
}


def use_operators(names, python, folder, site=""):
    """Runs them in the package under `folder`, which must offer no others."""
    program = f"""
import numpy as np
from infini import ops
assert ops.__file__.startswith({str(folder)!r}), ops.__file__
x, y = np.array([[10.0, 20], [30, 40]]), np.empty((2, 2))
{"; ".join(USES[name] for name in names)}
print(*(name for name in {[*USES]} if hasattr(ops, name) or hasattr(ops, name.title())))
"""
    assert run(python, "-c", program, cwd=folder, PYTHONPATH=site).stdout.split() == names


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *PRESET, *options)
    run("cmake", "--build", folder, CCACHE_BASEDIR=folder)


def run_example(folder, preamble):
    """Builds and runs examples/ as part of a strict C++17 project."""
    (folder / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.22)
project(User CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
{preamble}
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_subdirectory("{ROOT}/examples" examples)
""")
    build(folder, folder / "user")
    text = run(folder / "user/examples/linear_gelu").stdout
    values = re.findall(r"[\d.]+", text.partition("dtype")[0])
    assert [float(value) for value in values] == pytest.approx([6, 7, 0, 8, 9, 0]), text


@pytest.mark.parametrize("shared", ["ON", "OFF"])
def test_the_installed_cmake_package(tmp_path, shared):
    build(ROOT, tmp_path / "build", f"-DBUILD_SHARED_LIBS={shared}")
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    run_example(tmp_path, f'set(CMAKE_PREFIX_PATH "{tmp_path}/prefix")')
    # Our target keeps the upstream's common names off a user's path.
    commands = (tmp_path / "user/build.ninja").read_text()
    (folder,) = set(re.findall(r"INCLUDES = -I(\S+)$", commands, re.MULTILINE))
    assert os.listdir(folder) == ["infini"]
    if shared == "ON":
        run_the_upstreams_client(tmp_path / "prefix")


def run_the_upstreams_client(prefix):
    assert {path.stem for path in prefix.glob("include/base/*.h")} == set(DECLARATIONS)
    (library,) = prefix.glob("lib*/libinfiniops.so")
    strictly = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include"]
    source = ROOT / "tests/cpp/client/upstream_client.cc"
    run("c++", *strictly, source, f"-L{library.parent}", "-linfiniops", "-o", prefix / "client")
    assert run(prefix / "client", LD_LIBRARY_PATH=library.parent).stdout.splitlines() == [
        "abs 1 2 3 4",
        "gemm -10 12 -18 20",
        "convolution -2 13 -24 30",
        "conv1d 8 -17 26 -40",
        "rotary 2 1 4 3",
        "keys 0 0 10 1",
        "experts 2 0",
    ]


def test_add_subdirectory(tmp_path):
    # In another folder ccache has little to offer, so only what the example calls is built.
    chosen = 'set(INFINI_OPS_OPS gemm,gelu CACHE STRING "")'
    run_example(tmp_path, f'{chosen}\nadd_subdirectory("{ROOT}" infiniops)')


@pytest.mark.parametrize("name", ["gelu", "linear"])
def test_an_operator_alone(tmp_path, name):
    bindings = ["-DGENERATE_PYTHON_BINDINGS=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    build(ROOT, tmp_path, *bindings, f"-DINFINI_OPS_OPS={name}")
    use_operators([name], sys.executable, tmp_path, site=tmp_path / "python")


@pytest.fixture
def packaging(tmp_path_factory):
    """Two operators, and variables with which ccache sees one source tree in all its copies."""
    base = tmp_path_factory.getbasetemp()
    caching = {"TMPDIR": base, "CCACHE_BASEDIR": base, "SKBUILD_BUILD_DIR": "build"}
    return {**caching, "SKBUILD_CMAKE_DEFINE": "INFINI_OPS_OPS=add,gelu"}


def install_and_use(requirement, folder, variables):
    """In a new environment, which has no PyTorch."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        requirement,
        "numpy",
        **variables,
    )
    use_operators(["add", "gelu"], python, folder)

    (package,) = folder.glob("venv/lib/*/site-packages/infini/ops")
    assert (package / "py.typed").exists()
    assert (package / "torch/__init__.py").exists()
    assert "def gelu(" in (package / "_native.pyi").read_text()
    (extension,) = package.glob("_native*.so")
    assert not re.search("RUNPATH|RPATH", run("readelf", "--dynamic", extension).stdout)


def test_pip_from_a_git_url(tmp_path, packaging):
    install_and_use(f"git+{ROOT.as_uri()}", tmp_path, packaging)


def test_pip_from_a_wheel_built_from_the_sdist(tmp_path, packaging):
    options = ["--no-isolation", "-Ccmake.define.WITH_TORCH=OFF", "--outdir", tmp_path]
    run(sys.executable, "-m", "build", *options, ROOT, **packaging)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = [name for name in archive.namelist() if ".dist-info/" not in name]
    ours = r"infini/ops/((llm/|torch/)?\w+\.pyi?|py\.typed|_native\..*\.so)"
    assert [name for name in files if not re.fullmatch(ours, name) or "standin" in name] == []
    install_and_use(wheel, tmp_path, packaging)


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
