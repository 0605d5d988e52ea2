"""pip builds the package, from a git URL and from the source distribution of `make sdist`."""

import re
import sysconfig

import nanobind
import pytest
import tvm_ffi
from builds import MARKS, Installation, newest
from harness.programs import ROOT, run

pytestmark = MARKS


@pytest.mark.parametrize("source", ["git", "sdist"])
def test_pip_builds_a_package_that_writes_text(tmp_path, tmp_path_factory, source):
    url = f"git+{ROOT.as_uri()}" if source == "git" else newest("*.tar.gz").as_uri()
    # ccache can't match pip's copies of the sources with the checkout, only with each other. They
    # are built unoptimised, which is quicker.
    base = tmp_path_factory.getbasetemp()
    installed = Installation(
        tmp_path,
        url,
        TMPDIR=base,
        CCACHE_BASEDIR=base,
        SKBUILD_BUILD_DIR="build",
        SKBUILD_CMAKE_DEFINE="CMAKE_CXX_FLAGS_RELEASE=-O0;INFINI_OPS_KERNEL_OPTIMISATION=-O0",
    )
    installed.assert_is_complete()
    installed.assert_writes_text()
    assert not re.search("RUNPATH|RPATH", installed.dynamic_section())


def test_the_bindings_keep_to_the_limited_api(tmp_path):
    """Only Python 3.12 and later build them with it, but any Python's headers can tell."""
    sources = sorted(ROOT.glob("src/python/*.cc"))
    (tmp_path / "all.cc").write_text("".join(f'#include "{path}"\n' for path in sources))
    dlpack = f"{tvm_ffi.__path__[0]}/include/dlpack"
    folders = [ROOT / "include", ROOT / "src", dlpack, nanobind.include_dir()]
    run(
        *("c++", "-std=c++20", "-fsyntax-only", tmp_path / "all.cc"),
        *(f"-I{folder}" for folder in (*folders, sysconfig.get_path("include"))),
        # Before Python 3.12, nanobind accepts the limited API only with a separate back end.
        *("-DPy_LIMITED_API=0x030A0000", "-DNB_BACKEND_MODULE=nanobind_backend"),
        *("-DINFINI_OPS_WITH_CPU", '-DINFINI_OPS_BUILT_OPERATORS="add"'),
    )
