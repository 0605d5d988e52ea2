"""Compares infini.ops.llm with llama.cpp, on the same GGUF files."""

import argparse
import itertools
import json
import re
import sys
import time
from typing import NamedTuple

import llama_cpp
import report
import token_rates
from infini import ops
from llama_cpp import files
from token_rates import PHASES, Comparison

# Woken together, two threads can land on one core and spin at each other.
THREADS = {"OMP_NUM_THREADS": str(ops.num_threads()), "OMP_PROC_BIND": "true"}
# The names of the phases in the output of `infini-ops bench`.
OUR_PHASES = {"prefill": "Prompt", "decode": "Decoding"}

# Tokens a second, by phase.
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
    def label(self) -> tuple[str, str, str]:
        tokens = f"{self.prompt} in, {self.new} out"
        if self.depth:
            tokens = f"{self.new} out after {self.depth}"
        if self.streams > 1:
            tokens = f"{self.streams} streams, {tokens}"
        return self.model.rpartition("/")[2], self.recipe, tokens


CASES = [
    *(Case(files.SMOLLM, recipe, 512, 128) for recipe in files.RECIPES),
    Case(files.SMOLLM, "BF16", 512, 64),
    *(Case(files.WIDE, recipe, 128, 32) for recipe in files.RECIPES),
    Case(files.EXPERTS, "Q4_K_M", 256, 64),
    Case(files.SMOLLM, "Q4_0", 0, 32, streams=8, depth=16),
    Case(files.SMOLLM, "Q4_0", 0, 32, streams=32, depth=16),
    Case(files.SMOLLM, "Q4_0", 0, 64, depth=4096),
]


def ours(case: Case) -> Rates:
    command = [sys.executable, "-m", "infini.ops.cli", "bench"]
    options = ["--model", files.place(case.model, case.recipe), "--streams", case.streams]
    tokens = ["--prompt-tokens", case.prompt, "--new-tokens", case.new, "--depth", case.depth or 1]
    line = llama_cpp.run(*command, *options, *tokens, **THREADS).decode()
    rates = re.findall(r"(\w+) ([\d.]+) tokens/s", line)
    return {OUR_PHASES[phase]: float(rate) for phase, rate in rates}


def theirs(case: Case) -> list[Rates]:
    """With flash attention on, and with it off."""
    options = ["-m", files.place(case.model, case.recipe), "-t", ops.num_threads()]
    if case.streams > 1:
        options += ["-npp", case.depth, "-ntg", case.new, "-npl", case.streams, "--output-format"]
        options += ["jsonl", "-c", 256 * case.streams, "-tb", ops.num_threads()]
        command = [llama_cpp.BIN / "llama-batched-bench", *options]
        outputs = (llama_cpp.run(*command, "-fa", flash, **THREADS) for flash in ("on", "off"))
        return [{"Decoding": json.loads(output)["speed_tg"]} for output in outputs]
    options += ["-p", case.prompt, "-n", case.new, "-d", case.depth, "-fa", "on,off"]
    command = [llama_cpp.BIN / "llama-bench", *options, "-r", 1, "-o", "json"]
    tests = json.loads(llama_cpp.run(*command, **THREADS))
    return [{"Decoding" if test["n_gen"] else "Prompt": test["avg_ts"]} for test in tests]


def best(runs: list[Rates]) -> Rates:
    """Other load can only slow a run down."""
    phases = (phase for phase in PHASES if any(phase in run for run in runs))
    return {phase: max(run.get(phase, 0) for run in runs) for phase in phases}


class Runs:
    """Those of one case, in both libraries."""

    def __init__(self, case: Case) -> None:
        files.made(case.model, case.recipe)
        self.case, self.last_seconds = case, 0.0
        self.ours: list[Rates] = []
        self.theirs: list[Rates] = []

    def add(self) -> None:
        start = time.monotonic()
        self.ours.append(ours(self.case))
        self.theirs += theirs(self.case)
        self.last_seconds = time.monotonic() - start

    def comparison(self) -> Comparison:
        return Comparison(*self.case.label, best(self.ours), best(self.theirs))


def publish(comparisons: list[Comparison]) -> None:
    with_prompt = [one for one in comparisons if "Prompt" in one.ours]
    report.save("gguf_speed", with_prompt)
    prompt, decoding = (f"{token_rates.mean_speedup(with_prompt, one):.2f}×" for one in PHASES)
    rows = [*map(Comparison.row, with_prompt), ["Geometric mean", "", "", "", prompt, "", decoding]]
    others = [one.row() for one in comparisons if one not in with_prompt]
    report.publish_figures(
        "gguf",
        report.table(token_rates.headings(*PHASES), rows),
        "With several streams, or after a long context:",
        report.table(token_rates.headings("Decoding"), others),
        token_rates.slower_cases("llama.cpp", comparisons),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the rows that match; write nothing")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--seconds", type=float, default=300, help="repeat no case that would end later than this"
    )
    options = parser.parse_args()

    chosen = [Runs(one) for one in CASES if re.search(options.pattern or "", " ".join(one.label))]
    deadline = time.monotonic() + options.seconds
    for repeat, runs in itertools.product(range(options.repeats), chosen):
        if repeat == 0 or time.monotonic() + runs.last_seconds < deadline:
            runs.add()
            print(*runs.comparison().row(), f"({runs.last_seconds:.0f} s)", sep="  ", flush=True)
    if not options.pattern:
        publish([runs.comparison() for runs in chosen])


if __name__ == "__main__":
    main()
