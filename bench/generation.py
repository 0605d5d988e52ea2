"""Races infini.ops.llm against transformers, and writes the figures into the docs."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import limits
import report
import torch
import transformers
from case import Work
from infini.ops.llm import LLM, SamplingParams

CASES = [
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "float32"),
    ("HuggingFaceTB/SmolLM2-135M-Instruct", "bfloat16"),
    ("openai-community/gpt2", "float32"),
]
PROMPT = list(range(1000, 1128))
NEW_TOKENS = 12
GREEDY = SamplingParams(max_tokens=1 + NEW_TOKENS, temperature=0, ignore_eos=True)
TURNS = 4


def stock_tokens(model: Any) -> Iterator[int]:  # noqa: ANN401
    """A bare greedy loop, which is faster than its `generate`."""
    tokens, cache = torch.tensor([PROMPT]), None
    while True:
        result = model(tokens, cache=cache, logits_to_keep=1)
        tokens, cache = result.logits.argmax(-1), result.cache
        yield int(tokens)


def step_seconds(steps: Iterator[object]) -> list[float]:
    times = [time.perf_counter()]
    times += [time.perf_counter() for _ in itertools.islice(steps, 1 + NEW_TOKENS)]
    return [end - start for start, end in itertools.pairwise(times)]


def race(name: str, dtype: str) -> list[str]:
    # Every turn has the same prompt, and must compute it.
    llm = LLM(name, dtype, enable_prefix_caching=False)
    stock = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype))
    size = sum(matrix.nbytes for matrix in llm.model.matrices())
    (read,) = limits.reading(Work(bytes_read=size))

    # All three share one pool of threads, so none spins while another runs.
    contenders: list[Callable[[], Iterator[object]]] = [
        functools.partial(llm.stream_tokens, PROMPT, GREEDY),
        functools.partial(stock_tokens, stock),
        lambda: iter(read, None),
    ]
    prefill, decode = [math.inf] * 3, [math.inf] * 3
    for _, (index, steps) in itertools.product(range(TURNS), enumerate(contenders)):
        first, *rest = step_seconds(steps())
        prefill[index], decode[index] = min(prefill[index], first), min(decode[index], *rest)

    def rates(tokens: int, seconds: list[float]) -> list[str]:
        ours, theirs, _ = seconds
        return [f"{tokens / ours:.0f} against {tokens / theirs:.0f}", f"{theirs / ours:.2f}"]

    label = f"{name.split('/')[1]}, {dtype}"
    return [label, *rates(len(PROMPT), prefill), *rates(1, decode), f"{decode[2] / decode[0]:.0%}"]


def main() -> None:
    with torch.inference_mode():
        rows = [race(*case) for case in CASES]
    headings = ["Model", "Prefill", "Ratio", "Decode", "Ratio", "Share of read bandwidth"]
    report.print_table(headings, rows)
    report.publish("performance.md", "generation", report.table(headings, rows))


if __name__ == "__main__":
    main()
