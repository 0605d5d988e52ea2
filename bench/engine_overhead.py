"""Measures the fraction of a token's time that the engine spends outside kernels.

That is the time of a step outside its operator calls, plus the overhead of those calls. The
overhead is timed by making each call again on an empty batch. Each empty call follows a real
kernel, so it finds the processor's caches as cold as the engine does.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import report
from infini.ops.llm import LLM, SamplingParams
from infini.ops.llm.batch import Batch, Shape
from infini.ops.llm.forward import Forward
from infini.ops.llm.sampling import Sampler
from llama_cpp import files

TOKENS = 100
Calls = list[Callable[[], object]]
clock = time.perf_counter


def time_calls(calls: Calls, spent: list[float]) -> None:
    start = clock()
    for call in calls:
        call()
    spent.append(clock() - start)


def time_empty_calls(calls: Calls, empty_calls: Calls, spent: list[float]) -> None:
    seconds = 0.0
    for call, empty_call in zip(calls, empty_calls, strict=True):
        start = clock()
        empty_call()
        seconds += clock() - start
        call()
    spent.append(seconds)


def main() -> None:
    llm = LLM(files.made(files.SMOLLM_360M, "Q4_0"))
    params = SamplingParams(max_tokens=2 + 2 * TOKENS, temperature=0, ignore_eos=True)
    tokens = llm.stream_tokens(list(range(1000, 1256)), params)
    next(tokens), next(tokens)
    forward, sampler, cache = llm.loop.runner.forward, llm.loop.sampler, llm.loop.runner.cache
    assert forward
    assert sampler
    empty = Forward(llm.model, cache, Batch(Shape(0, 0, 0, 1), cache.page_size))
    parts: list[tuple[Forward | Sampler, Calls, Calls]] = [
        (forward, forward.calls, empty.calls),
        (sampler, sampler.calls, Sampler(empty.logits, []).calls),
    ]

    samples = []
    for _ in range(TOKENS):
        in_calls: list[float] = []
        in_empty_calls: list[float] = []
        for part, calls, _ in parts:
            part.calls = [partial(time_calls, calls, in_calls)]
        start = clock()
        next(tokens)
        whole = clock() - start
        for part, calls, empty_calls in parts:
            part.calls = [partial(time_empty_calls, calls, empty_calls, in_empty_calls)]
        next(tokens)
        assert len(in_calls) == len(in_empty_calls) == len(parts), "the engine has bound new calls"
        samples.append((whole, whole - sum(in_calls), sum(in_empty_calls)))

    token, *outside = map(statistics.median, zip(*samples, strict=True))
    count = sum(len(calls) for _, calls, _ in parts)
    headings = ["Time per token", "Scheduling and detokenising", f"Overhead of {count} calls"]
    headings += ["Outside kernels"]
    row = [*(f"{1e3 * part:.2f} ms" for part in (token, *outside)), f"{sum(outside) / token:.1%}"]
    report.publish_figures("overhead", report.table(headings, [row]))


if __name__ == "__main__":
    main()
