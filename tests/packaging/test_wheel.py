"""The wheel that `make wheel` has built, installed as a user would."""

import importlib.metadata
import importlib.util
import os
import pathlib
import platform
import re
import sys
import zipfile

import pytest
from builds import MARKS, Installation, newest
from harness.programs import ROOT, run

pytestmark = MARKS

# The packages of the tests' own environment, PyTorch among them.
OUR_SITE = pathlib.Path(importlib.util.find_spec("torch").origin).parents[1]
IMPORT_ORDER = ROOT / "tests/packaging/import_order.py"


@pytest.fixture(scope="module")
def wheel():
    return newest("*.whl")


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("environment"), wheel.as_uri())


@pytest.fixture
def torch_beside(installed):
    """As if pip had installed it there."""
    (link := installed.site / "torch").symlink_to(OUR_SITE / "torch")
    yield link
    link.unlink()


def test_its_tags(wheel):
    minor = sys.version_info.minor
    python = "cp312-abi3" if minor >= 12 else f"cp3{minor}-cp3{minor}"
    assert re.search(rf"-{python}-manylinux_2_\d+_{platform.machine()}\.", wheel.name)


def test_it_holds_the_package_and_the_licences(wheel, installed):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
    ours = r"infini/ops/((\w+/)?\w+\.pyi?|py\.typed|_native\..*\.so|openmp/libgomp\.so\.1)"
    files = [name for name in names if ".dist-info/" not in name]
    assert [name for name in files if not re.fullmatch(ours, name) or "standin" in name] == []
    licences = {os.path.basename(name) for name in names if ".dist-info/licenses/" in name}
    assert licences == {"LICENSE", "libgomp.txt", "nanobind.txt", "robin-map.txt"}
    installed.assert_is_complete()


def test_it_has_our_own_cpu_kernels_alone(installed):
    program = "from infini import ops; print({(row[1], row[3]) for row in ops.providers()})"
    assert installed.run("python", "-c", program) == "{('cpu', 'native')}\n"


def test_it_writes_text(installed):
    installed.assert_writes_text()


def test_it_needs_no_openmp_from_the_system(installed):
    maps = installed.run("python", "-c", "import infini.ops; print(open('/proc/self/maps').read())")
    assert set(re.findall(r"/\S*/libgomp\S*", maps)) == {f"{installed.package}/openmp/libgomp.so.1"}


def test_it_leaves_the_interpreters_search_path_in_force(installed):
    assert "RUNPATH" not in installed.dynamic_section()


@pytest.mark.parametrize("first", ["torch", "infini.ops"])
def test_it_uses_the_openmp_of_a_pytorch_beside_it(installed, torch_beside, first):
    runtime = installed.run("python", IMPORT_ORDER, first, path=[installed.site, OUR_SITE])
    assert os.path.samefile(runtime.strip(), torch_beside / "lib/libgomp.so.1")


def test_a_pytorch_elsewhere_uses_our_openmp_if_we_come_first(installed):
    runtime = installed.run("python", IMPORT_ORDER, "infini.ops", path=[installed.site, OUR_SITE])
    assert os.path.samefile(runtime.strip(), installed.package / "openmp/libgomp.so.1")


def test_the_smoke_tests_pass_on_it(installed):
    folders = [ROOT / "tests/operators", ROOT / "tests/api"]
    options = ["-q", "-m", "smoke", "--devices", "cpu"]
    installed.run("python", "-m", "pytest", *folders, *options, path=[installed.site, OUR_SITE])


@pytest.mark.parametrize("release", ["4.57.*", importlib.metadata.version("transformers")])
def test_pip_can_install_it_beside_transformers(wheel, release):
    options = ["--dry-run", "--ignore-installed", "--quiet"]
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        *options,
        f"{wheel}[llm]",
        f"transformers=={release}",
    )
