"""Products of a few rows with 4-bit weights, against our own with the same weight in bfloat16."""

import functools
from collections.abc import Iterator
from typing import Any

import gpu_targets
import gpu_timing
import torch
from infini import ops
from report import print_table

ROWS = (1, 2, 4, 8)
# Those of Llama 3 8B.
SHAPES = ((4096, 4096), (14336, 4096), (4096, 14336))
# The engine's default comes first, and counts for the target.
ACTIVATIONS = ("int8", "float")


def product_seconds(n: int, k: int, *packing: str) -> list[float]:
    """For each count of rows. Each kind of weight is timed alone, to overflow L2 by itself."""

    def make_operands() -> list[Any]:
        weight = gpu_timing.normal((n, k))
        x, out = (gpu_timing.normal((max(ROWS), width)) for width in (k, n))
        return [x, ops.PackedWeight(weight, True, *packing) if packing else weight, out]

    def multiply(rows: int, x: torch.Tensor, weight: Any, out: torch.Tensor) -> None:  # noqa: ANN401
        ops.linear(x[:rows], weight, None, out[:rows])

    calls = [functools.partial(multiply, rows) for rows in ROWS]
    return gpu_timing.device_seconds_on(calls, make_operands)


def product_rows(n: int, k: int) -> Iterator[list[str]]:
    plain = product_seconds(n, k)
    for form in ("q4_0", "q4_k"):
        packed = [product_seconds(n, k, form, activations) for activations in ACTIVATIONS]
        for rows, theirs, *ours in zip(ROWS, plain, *packed, strict=True):
            gpu_targets.FOUR_BITS.figures.append(theirs / ours[0])
            label = [f"{rows}×{n}×{k}", form, f"{ours[0] * 1e6:.1f}"]
            yield [*label, *(f"{theirs / seconds:.2f}" for seconds in ours)]


def run() -> None:
    rows = (row for shape in SHAPES for row in product_rows(*shape))
    print_table(["M×N×K", "Format", "µs", "int8 activations", "Float activations"], rows)
