"""Every fenced block of the README and the manual. `-k llm` selects the blocks of one page."""

import functools
import itertools
import pathlib
import re
import shlex
import sys

import pytest
from harness.marks import ON_CPU_KERNELS
from harness.programs import ROOT, run
from infini import ops
from pages import PAGES, blocks_of, python_of

pytestmark = ON_CPU_KERNELS

BUILD = pathlib.Path(ops.__file__).parents[3]
OTHER_BLOCKS = [
    block for page in PAGES for block in blocks_of(page) if block.language not in ("python", "text")
]
PROGRAMS = {
    "python": [sys.executable],
    "python3": [sys.executable],
    ".venv/bin/python": [sys.executable],
    "infini-ops": [sys.executable, "-m", "infini.ops.cli"],
    "torchrun": [sys.executable, "-m", "torch.distributed.run"],
    "make": ["make", "--dry-run"],
}


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)])
def test_python(page, tmp_path):
    (tmp_path / "page.py").write_text(python_of(page))
    run(sys.executable, "page.py", cwd=tmp_path)


@pytest.mark.parametrize("block", OTHER_BLOCKS, ids=str)
def test_block(block, tmp_path):
    trials = {"cpp": try_cpp, "cmake": try_cmake, "sh": try_sh}
    assert block.language in trials, "only blocks of `text` may go untested"
    trials[block.language](block, tmp_path)


def try_cpp(block, tmp_path):
    (tmp_path / "main.cc").write_text(f'#line {block.line} "{block.page}"\n{block.code}')
    # The forwarders are the upstream's header names, which are installed beside ours.
    headers = ["-I", ROOT / "include", "-I", BUILD / "forwarders"]
    library = BUILD / "src/libinfiniops.so"
    run("c++", "-std=c++17", "-Wall", "-Werror", *headers, "main.cc", library, cwd=tmp_path)
    run("./a.out", cwd=tmp_path, LD_LIBRARY_PATH=library.parent)


def try_cmake(block, tmp_path):
    """The block is a user's whole project, and each source that it names is our example."""
    (tmp_path / "CMakeLists.txt").write_text(block.code)
    for source in re.findall(r"\w+\.(?:cc|cpp)\b", block.code):
        (tmp_path / source).symlink_to(ROOT / "examples/linear_gelu.cc")
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    run("cmake", "-B", "build", "-GNinja", cwd=tmp_path, CMAKE_PREFIX_PATH=tmp_path / "prefix")
    run("cmake", "--build", "build", cwd=tmp_path)


def try_sh(block, _folder):
    variables = {}
    for line in block.code.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        for is_separator, command in itertools.groupby(words, "&&".__eq__):
            if not is_separator:
                try_command([*command], variables)


def try_command(words, variables):
    """Runs a command, or checks as much as it can of one that builds, installs or tests."""
    match words:
        case ["export", assignment]:
            variables.update([assignment.split("=", 1)])
        case [assignment, *command] if "=" in assignment:
            try_command(command, variables | dict([assignment.split("=", 1)]))
        case ["pip", "install", *arguments]:
            check_cmake_options(re.findall(r"cmake\.define\.(\w+)=", " ".join(arguments)))
            resolve(*(word for word in arguments if not re.match(r"-C|cmake\.define", word)))
        case ["cmake", *arguments]:
            check_cmake_options(re.findall(r"(?:^| )-D ?(\w+)", " ".join(arguments)))
        case ["pytest", *arguments] | [_, "-m", "pytest", *arguments]:
            check_pytest_arguments(arguments)
        case [program, *arguments] if program in PROGRAMS:
            run(*PROGRAMS[program], *arguments, cwd=ROOT, **variables)
        case _:
            pytest.fail(f"no test knows the command `{shlex.join(words)}`")


@functools.cache
def resolve(*arguments):
    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-build-isolation"]
    assert "does not provide the extra" not in run(*pip, *arguments, cwd=ROOT).stderr


def check_cmake_options(names):
    paths = ("CMakeLists.txt", "cmake/*.cmake", "src/**/CMakeLists.txt", "src/**/*.cmake")
    text = "".join(path.read_text() for pattern in paths for path in ROOT.glob(pattern))
    known = re.findall(r"(?:option|infini_ops_switch)\((\w+)", text)
    known += re.findall(r"set\((\w+)[^()]*\sCACHE\s", text)
    known += [f"WITH_{name}" for name in re.findall(r"set\(device_files_(\w+)", text)]
    if unknown := set(names) - {*known, "Python_EXECUTABLE"}:
        assert unknown - set(run("cmake", "--help-variable-list").stdout.split()) == set()


def check_pytest_arguments(arguments):
    options = re.findall(r"-[\w-]+", run(sys.executable, "-m", "pytest", "-h", cwd=ROOT).stdout)
    assert [word for word in arguments if word.startswith("-") and word not in options] == []
    assert [word for word in arguments if "/" in word and not (ROOT / word).exists()] == []
