"""Runs clang-tidy on what some build folders compile, each of our files once."""

import argparse
import json
import pathlib
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]
OURS = [ROOT / name for name in ("build", "examples", "src", "tests")]  # Unity files are in build.


def commands_by_file(builds: list[pathlib.Path]) -> dict[str, dict[str, str]]:
    """A file takes its last command, the fastest ISA's, in the first build that has it.

    Each build writes the same unity files, so those go by their place in it.
    """
    return {
        command["file"].removeprefix(str(build.resolve())): command
        for build in reversed(builds)
        for command in json.loads((build / "compile_commands.json").read_text())
        if any(map(pathlib.Path(command["file"]).is_relative_to, OURS))
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=pathlib.Path)
    commands = commands_by_file(parser.parse_args().builds)
    # PyPI's clang-tidy has no omp.h, so it borrows GCC's.
    headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "compile_commands.json").write_text(json.dumps([*commands.values()]))
        # Warnings are left to the compilers that the commands were written for.
        options = ["-quiet", "-hide-progress", "-extra-arg=-w", f"-extra-arg=-idirafter{headers}"]
        return subprocess.call(["run-clang-tidy.py", "-p", folder, *options])


if __name__ == "__main__":
    sys.exit(main())
