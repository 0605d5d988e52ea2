"""Compares infini.ops.llm with transformers, on the same checkpoints."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator

import greedy
import limits
import report
import token_rates
import torch
import transformers
from case import Work
from infini.ops.llm import LLM, SamplingParams
from token_rates import PHASES, Comparison

CASES = [
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "float32"),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "bfloat16"),
    ("openai-community/gpt2", "float32"),
]
PROMPT = list(range(1000, 1128))
NEW_TOKENS = 12
GREEDY = SamplingParams(max_tokens=1 + NEW_TOKENS, temperature=0, ignore_eos=True)
REPEATS = 4


def step_seconds(steps: Iterator[object]) -> list[float]:
    times = [time.perf_counter()]
    times += [time.perf_counter() for _ in itertools.islice(steps, 1 + NEW_TOKENS)]
    return [end - start for start, end in itertools.pairwise(times)]


def measure(name: str, dtype: str) -> tuple[Comparison, float]:
    """Also the fraction of the read bandwidth that our decoding reaches."""
    # Every repetition has the same prompt, and must compute it.
    llm = LLM(name, dtype, enable_prefix_caching=False)
    stock = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype))
    size = sum(matrix.nbytes for matrix in llm.model.matrices())
    (read,) = limits.reading(Work(bytes_read=size))

    # All three use one pool of threads, so none spins while another runs.
    loops: list[Callable[[], Iterator[object]]] = [
        functools.partial(llm.stream_tokens, PROMPT, GREEDY),
        functools.partial(greedy.tokens, stock, torch.tensor(PROMPT)),
        lambda: iter(read, None),
    ]
    prompt, decode = [math.inf] * 3, [math.inf] * 3
    for _, (index, steps) in itertools.product(range(REPEATS), enumerate(loops)):
        first, *rest = step_seconds(steps())
        prompt[index], decode[index] = min(prompt[index], first), min(decode[index], *rest)

    ours, theirs = ({"Prompt": len(PROMPT) / prompt[i], "Decoding": 1 / decode[i]} for i in (0, 1))
    workload = f"{len(PROMPT)} in, {NEW_TOKENS} out"
    return Comparison(name.split("/")[1], dtype, workload, ours, theirs), decode[2] / decode[0]


def publish(results: list[tuple[Comparison, float]]) -> None:
    comparisons = [comparison for comparison, _ in results]
    report.save("generation", comparisons)
    headings = [*token_rates.headings(*PHASES), "Of read bandwidth"]
    table = report.table(headings, ([*one.row(), f"{fraction:.0%}"] for one, fraction in results))
    slower = token_rates.slower_cases("transformers", comparisons)
    report.publish_figures("generation", table, slower)


if __name__ == "__main__":
    with torch.inference_mode():
        publish([measure(*case) for case in CASES])
