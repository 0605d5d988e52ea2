"""Races whole GGUF models against llama-bench, and writes the figures into the docs."""

import argparse
import json
import os
import pathlib
import re
import statistics
import sys

import llama_cpp
import report
from infini import ops
from llama_cpp import files

EXAMPLE = pathlib.Path(__file__).parents[1] / "examples/generate.py"
# The tokens of the prompt, and the new ones.
CASES = {files.SMOLLM: (512, 128), files.WIDE: (128, 32)}
# Woken together, two threads can land on one core and spin at each other.
THREADS = {"OMP_NUM_THREADS": str(ops.num_threads()), "OMP_PROC_BIND": "true"}
HEADINGS = ["Model", "File", "Prompt, new tokens", "Prompt", "Ratio", "Decoding", "Ratio"]

# Tokens a second in the prompt, and in decoding.
Rates = list[float]


def ours(path: pathlib.Path, prompt: int, new: int) -> Rates:
    options = ["--model", path, "--bench", f"{prompt},{new}"]
    line = llama_cpp.run(sys.executable, EXAMPLE, *options, **THREADS)
    return [float(rate) for rate in re.findall(rb"([\d.]+) tokens/s", line)]


def theirs(path: pathlib.Path, prompt: int, new: int) -> Rates:
    """Each with flash attention on or off, whichever is faster."""
    options = ["-m", path, "-p", prompt, "-n", new, "-t", ops.num_threads(), "-fa", "on,off"]
    output = llama_cpp.run(
        llama_cpp.BIN / "llama-bench", *options, "-r", 1, "-o", "json", **THREADS
    )
    tests = json.loads(output)
    return [max(test["avg_ts"] for test in tests if test[kind]) for kind in ("n_prompt", "n_gen")]


def race(path: pathlib.Path, prompt: int, new: int, turns: int) -> list[tuple[float, float]]:
    """Our best and theirs in the prompt, then in decoding. Other load can only slow a turn down."""
    results = [(ours(path, prompt, new), theirs(path, prompt, new)) for _ in range(turns)]
    return [
        (max(us[phase] for us, _ in results), max(them[phase] for _, them in results))
        for phase in range(2)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the files that match; write nothing")
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()

    rows, ratios = [], []
    for model, (prompt, new) in CASES.items():
        for recipe in files.RECIPES:
            if not re.search(options.pattern or "", files.place(model, recipe).name):
                continue
            phases = race(files.quantised(model, recipe), prompt, new, options.turns)
            ratios.append([us / them for us, them in phases])
            rows.append([os.path.basename(model), recipe, f"{prompt}, {new}"])
            for us, them in phases:
                rows[-1] += [f"{us:.1f} against {them:.1f}", f"{us / them:.2f}"]
            print(*rows[-1], sep="  ", flush=True)
    for label, summarise in (("Geometric mean", statistics.geometric_mean), ("Worst case", min)):
        prefill, decode = (f"{summarise(phase):.2f}" for phase in zip(*ratios, strict=True))
        rows.append([label, "", "", "", prefill, "", decode])
    report.print_table(HEADINGS, rows)
    if not options.pattern:
        setup = (
            f"llama.cpp from llama-cpp-python {llama_cpp.VERSION}; "
            f"{ops.cpu_isa()} kernels, {ops.num_threads()} threads."
        )
        report.publish("performance.md", "gguf", f"{setup}\n\n{report.table(HEADINGS, rows)}")


if __name__ == "__main__":
    main()
