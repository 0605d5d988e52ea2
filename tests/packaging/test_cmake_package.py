"""The C++ library in a user's CMake project, installed or as a subdirectory."""

import os
import re

import pytest
from builds import MARKS, build
from harness.programs import ROOT, run
from infini.ops.declarations import DECLARATIONS

pytestmark = MARKS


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
