"""Runs the C++ tests of this build, so that one command counts them all."""

import pathlib
import subprocess

import pytest
from harness import programs
from infini import ops

PROGRAM = pathlib.Path(ops.__file__).parents[3] / "infiniops_tests"


def cpp_tests():
    if not PROGRAM.exists():
        return []
    names = []
    for line in subprocess.check_output([PROGRAM, "--gtest_list_tests"], text=True).splitlines():
        word = line.split()[0]
        if word.endswith("."):
            suite = word
        elif line.startswith(" "):
            names.append(suite + word)
    return names


@pytest.mark.needs("cpu")
@pytest.mark.parametrize("name", cpp_tests())
def test_cpp(name):
    output = subprocess.run([PROGRAM, f"--gtest_filter={name}"], capture_output=True, text=True)
    assert output.returncode == 0, output.stdout + output.stderr
    assert "[  PASSED  ] 1 test." in output.stdout


@pytest.mark.needs("nvidia")
@pytest.mark.needs("standin")
def test_what_surrounds_cudnn():
    output = programs.run(PROGRAM.with_name("infiniops_cudnn_tests")).stdout
    assert "[       OK ] CudnnGuards." in output
