"""Races whole GGUF models against llama.cpp, and writes the figures into the docs."""

import argparse
import itertools
import json
import re
import statistics
import sys
import time
from typing import NamedTuple

import llama_cpp
import report
from infini import ops
from llama_cpp import files

# Woken together, two threads can land on one core and spin at each other.
THREADS = {"OMP_NUM_THREADS": str(ops.num_threads()), "OMP_PROC_BIND": "true"}
HEADINGS = ["Model", "File", "Tokens", "Prompt", "Ratio", "Decoding", "Ratio"]

# Tokens a second, by phase: "prefill" and "decode".
Rates = dict[str, float]


class Case(NamedTuple):
    model: str
    recipe: str
    # 0 times no prompt.
    prompt: int
    new: int
    streams: int = 1
    # The tokens that each stream has before it decodes.
    depth: int = 0

    @property
    def label(self) -> list[str]:
        tokens = f"{self.prompt} in, {self.new} out"
        if self.depth:
            tokens = f"{self.new} out after {self.depth}"
        if self.streams > 1:
            tokens = f"{self.streams} streams, {tokens}"
        return [self.model.rpartition("/")[2], self.recipe, tokens]


ONE_STREAM = [
    Case(model, recipe, prompt, new)
    for model, prompt, new in ((files.SMOLLM, 512, 128), (files.WIDE, 128, 32))
    for recipe in files.RECIPES
]
OTHERS = [
    Case(files.SMOLLM, "BF16", 512, 64),
    Case(files.SMOLLM, "Q4_0", 0, 32, streams=8, depth=16),
    Case(files.SMOLLM, "Q4_0", 0, 32, streams=32, depth=16),
    Case(files.EXPERTS, "Q4_K_M", 256, 64),
    Case(files.SMOLLM, "Q4_0", 0, 64, depth=4096),
]


def ours(case: Case) -> Rates:
    command = [sys.executable, "-m", "infini.ops.cli", "bench"]
    options = ["--model", files.place(case.model, case.recipe), "--streams", case.streams]
    tokens = ["--prompt-tokens", case.prompt, "--new-tokens", case.new, "--depth", case.depth or 1]
    line = llama_cpp.run(*command, *options, *tokens, **THREADS).decode()
    return {phase: float(rate) for phase, rate in re.findall(r"(\w+) ([\d.]+) tokens/s", line)}


def theirs(case: Case) -> list[Rates]:
    """With flash attention on, and with it off."""
    options = ["-m", files.place(case.model, case.recipe), "-t", ops.num_threads()]
    if case.streams > 1:
        options += ["-npp", case.depth, "-ntg", case.new, "-npl", case.streams, "--output-format"]
        options += ["jsonl", "-c", 256 * case.streams, "-tb", ops.num_threads()]
        command = [llama_cpp.BIN / "llama-batched-bench", *options]
        outputs = (llama_cpp.run(*command, "-fa", flash, **THREADS) for flash in ("on", "off"))
        return [{"decode": json.loads(output)["speed_tg"]} for output in outputs]
    options += ["-p", case.prompt, "-n", case.new, "-d", case.depth, "-fa", "on,off"]
    command = [llama_cpp.BIN / "llama-bench", *options, "-r", 1, "-o", "json"]
    tests = json.loads(llama_cpp.run(*command, **THREADS))
    return [{"decode" if test["n_gen"] else "prefill": test["avg_ts"]} for test in tests]


class Race:
    """Each side's best counts, since other load can only slow a turn down."""

    def __init__(self, case: Case) -> None:
        files.made(case.model, case.recipe)
        self.case, self.seconds_a_turn = case, 0.0
        self.ours: list[Rates] = []
        self.theirs: list[Rates] = []

    def take_turn(self) -> None:
        start = time.monotonic()
        self.ours.append(ours(self.case))
        self.theirs += theirs(self.case)
        self.seconds_a_turn = time.monotonic() - start

    def best(self, phase: str) -> tuple[float, float]:
        us, them = (max(turn.get(phase, 0) for turn in side) for side in (self.ours, self.theirs))
        return us, them

    def row(self) -> list[str]:
        cells = self.case.label
        for us, them in map(self.best, ("prefill", "decode")):
            cells += [f"{us:.1f} against {them:.1f}", f"{us / them:.2f}"] if us else ["", ""]
        return cells


def summary(races: list[Race]) -> list[list[str]]:
    ratios = [
        [us / them for us, them in (race.best(phase) for race in races)]
        for phase in ("prefill", "decode")
    ]
    return [
        [label, "", "", "", f"{summarise(ratios[0]):.2f}", "", f"{summarise(ratios[1]):.2f}"]
        for label, summarise in (("Geometric mean", statistics.geometric_mean), ("Worst case", min))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the rows that match; write nothing")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument(
        "--seconds", type=float, default=300, help="repeat no case that would end later than this"
    )
    options = parser.parse_args()

    cases = [c for c in ONE_STREAM + OTHERS if re.search(options.pattern or "", " ".join(c.label))]
    races = list(map(Race, cases))
    deadline = time.monotonic() + options.seconds
    for turn, race in itertools.product(range(options.turns), races):
        if turn == 0 or time.monotonic() + race.seconds_a_turn < deadline:
            race.take_turn()
            print(*race.row(), f"({race.seconds_a_turn:.0f} s)", sep="  ", flush=True)
    rows = [race.row() for race in races]
    if options.pattern:
        report.print_table(HEADINGS, rows)
        return
    count = len(ONE_STREAM)
    tables = [rows[:count] + summary(races[:count]), rows[count:]]
    setup = (
        f"llama.cpp from llama-cpp-python {llama_cpp.VERSION}; "
        f"{ops.cpu_isa()} kernels, {ops.num_threads()} threads."
    )
    text = "\n\n".join([setup, *(report.table(HEADINGS, table) for table in tables)])
    print(f"\n{text}")
    report.publish("performance.md", "gguf", text)


if __name__ == "__main__":
    main()
