"""A vendor's compiler, played by the host's. `standin_compiler` in sdk.cmake gives the options."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

LAUNCH = re.compile(r"(?<![\w:])([\w:]+(?:<[^;<>]*>)?)\s*<<<([^;]*?)>>>")
LAUNCH_BOUNDS = re.compile(r"__launch_bounds__\(((?:[^()]|\([^()]*\))*)\)([^{;]*\{)")
HOST_ONLY_FLAG = re.compile(r"-[fW].+")


def rewrite(source: str) -> str:
    """Turns the syntax that only a vendor's compiler knows into calls to the stand-in."""
    source = LAUNCH.sub(r"::standin::Launch(\1, \2)", source)
    return LAUNCH_BOUNDS.sub(r"\2 ::standin::DeclareLaunchBounds(\1);", source)


def without_vendor_flags(vendor: argparse.Namespace) -> list[str]:
    # A pattern may span words, so those are joined by spaces, and their own spaces hidden.
    line = " ".join(word.replace(" ", "\0") for word in vendor.command)
    for pattern in vendor.requires + vendor.accepts:
        line, count = re.subn(rf"(?<!\S)(?:{pattern})(?!\S)", "", line)
        if count == 0 and pattern in vendor.requires:
            sys.exit(f"error: this compiler needs a flag that matches '{pattern}'")
    return [word.replace("\0", " ") for word in line.split()]


def parse_command(vendor: argparse.Namespace) -> argparse.Namespace:
    """Refuses any flag that the vendor's compiler is not known to take."""
    parser = argparse.ArgumentParser(prog="stand-in compiler", allow_abbrev=False)
    parser.add_argument("source")
    parser.add_argument("-c", action="store_true", required=True)
    parser.add_argument("-o", required=True)
    parser.add_argument("-std", choices=["c++17"], required=True)
    parser.add_argument("-O")
    parser.add_argument("-g", action="store_true")
    parser.add_argument("-MD", action="store_true")
    parser.add_argument("-MF")
    for repeatable in ("-I", "-isystem", "-D", "-Xcompiler"):
        parser.add_argument(repeatable, action="append", default=[])

    command, others = parser.parse_known_args(without_vendor_flags(vendor))
    if vendor.xcompiler:
        unknown = others
        others = [flag for flags in command.Xcompiler for flag in flags.split(",")]
    else:
        unknown = [flag for flag in others if not HOST_ONLY_FLAG.fullmatch(flag)]
        unknown += [f"-Xcompiler={flags}" for flags in command.Xcompiler]
    if unknown:
        sys.exit(f"error: this compiler does not take {' '.join(unknown)}")
    command.host_flags = others
    return command


def compile_on_host(vendor: argparse.Namespace, command: argparse.Namespace) -> None:
    # -Og whatever was asked for: the suite's kernels take longer to compile than to run.
    host = [vendor.host, "-std=c++17", "-Og", *command.host_flags, *vendor.host_flag]
    preprocess = [*host, "-E", "-x", "c++", command.source]
    for flag in ("I", "isystem", "D"):
        preprocess += [f"-{flag}{value}" for value in getattr(command, flag)]
    if command.MF:
        preprocess += ["-MD", "-MF", command.MF, "-MT", command.o]

    # A launch may stand in a header, so it is the preprocessed text that is rewritten.
    rewritten = Path(f"{command.o}.ii")
    rewritten.write_text(rewrite(subprocess.check_output(preprocess, text=True)))
    cache = ["ccache"] if shutil.which("ccache") else []
    subprocess.check_call([*cache, *host, "-c", rewritten, "-o", command.o])
    rewritten.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", required=True)
    parser.add_argument("--version")
    parser.add_argument("--xcompiler", action="store_true")
    for repeatable in ("--requires", "--accepts", "--host-flag"):
        parser.add_argument(repeatable, action="append", default=[])
    parser.add_argument("command", nargs="*")
    vendor = parser.parse_args()

    if vendor.command == ["--version"]:
        print(vendor.version)
        return
    try:
        compile_on_host(vendor, parse_command(vendor))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


if __name__ == "__main__":
    main()
