"""Measures the share of a token's time that the engine spends outside kernels.

That is all of a step but the forward pass, and what the pass's calls cost besides their kernels.
The latter is timed on a twin pass over no rows. Each of its calls follows the real one's kernel, so
it finds the processor's caches as cold as the engine does.
"""

import statistics
import time

import report
from infini.ops.llm import LLM, SamplingParams
from infini.ops.llm.batch import Batch, Shape
from infini.ops.llm.forward import Forward
from llama_cpp import files

TOKENS = 100
clock = time.perf_counter


def main() -> None:
    llm = LLM(files.made(files.SMOLLM_360M, "Q4_0"))
    params = SamplingParams(max_tokens=2 + 2 * TOKENS, temperature=0, ignore_eos=True)
    tokens = llm.stream_tokens(list(range(1000, 1256)), params)
    next(tokens), next(tokens)
    forward, cache = llm.loop.runner.forward, llm.loop.runner.cache
    assert forward is not None
    calls = forward.calls
    twins = Forward(llm.model, cache, Batch(Shape(0, 0, 0, 1), cache.page_size)).calls
    marks: list[float] = []
    in_twins: list[float] = []

    def mark() -> None:
        marks.append(clock())

    def run_with_twins() -> None:
        spent = 0.0
        for call, twin in zip(calls, twins, strict=True):
            start = clock()
            twin()
            spent += clock() - start
            call()
        in_twins.append(spent)

    whole, around = [], []
    for _ in range(TOKENS):
        forward.calls = [mark, *calls, mark]
        start = clock()
        next(tokens)
        whole.append(clock() - start)
        around.append(whole[-1] - (marks[-1] - marks[-2]))
        forward.calls = [run_with_twins]
        next(tokens)

    token, *outside = map(statistics.median, (whole, around, in_twins))
    headings = ["A token", "Scheduling, sampling and text", f"{len(calls)} calls", "Share"]
    row = [*(f"{1e3 * part:.2f} ms" for part in (token, *outside)), f"{sum(outside) / token:.1%}"]
    report.print_table(headings, [row])
    report.publish("performance.md", "overhead", report.table(headings, [row]))


if __name__ == "__main__":
    main()
