"""Plots Gemm's speed for M from 1 to 64 and for sizes around powers of two, to show any dip."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import report
from case import array
from infini import ops
from timing import fastest_call

SIDE = 2048
WEIGHTS = 12  # More than a cache holds.
PASSES = 3


def speeds(points: Sequence[Callable[[], float]]) -> list[float]:
    """Each point's passes are far apart, so that a busy moment doesn't look like a dip."""
    passes = [[measure() for measure in points] for _ in range(PASSES)]
    return [max(point) for point in zip(*passes, strict=True)]


def gflops(m: int, bs: Sequence[Any]) -> float:
    side: int = bs[0].shape[0]
    a, y = array("float32", m, side), array("float32", m, side)
    seconds = fastest_call([functools.partial(ops.gemm, a, b, y) for b in bs])
    return 2 * m * side * side / seconds / 1e9


def main() -> None:
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained", sharey=True)
    weights = [array("float32", SIDE, SIDE) for _ in range(WEIGHTS)]
    rows = range(1, 65)
    layouts: dict[str, list[Any]] = {
        "B as [K, N]": weights,
        "B as [N, K]": [weight.T for weight in weights],
        "B as a PackedWeight": [ops.PackedWeight(weight) for weight in weights],
    }
    found = speeds([functools.partial(gflops, m, bs) for m in rows for bs in layouts.values()])
    for index, label in enumerate(layouts):
        left.plot(rows, found[index :: len(layouts)], label=label)
    left.set(xlabel=f"M, with a {SIDE}×{SIDE} weight read from RAM", ylabel="GFLOP/s in float32")
    left.legend()

    sides = [2**power + step for power in range(6, int(math.log2(SIDE)) + 1) for step in (-1, 0, 1)]
    squares = [functools.partial(gflops, n, [array("float32", n, n)]) for n in sides]
    right.bar([*map(str, sides)], speeds(squares))
    right.set(xlabel="M = N = K")
    right.tick_params(axis="x", labelrotation=90)
    report.save_chart(figure, "sweep")


if __name__ == "__main__":
    main()
