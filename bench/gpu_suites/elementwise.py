"""The element-wise operators."""

from collections.abc import Iterator

import torch
from gpu_timing import BF16, F16, F32, Call, copy_bandwidth, device_seconds, name_of
from infini import ops
from report import print_table


def elementwise_rows() -> Iterator[list[str]]:
    def gelu(form: str) -> list[Call]:
        return [
            lambda x, out: ops.gelu(x, form, out),
            lambda x, out: torch.ops.aten.gelu.out(x, approximate=form, out=out),
        ]

    silu: list[Call] = [ops.silu, lambda x, out: torch.ops.aten.silu.out(x, out=out)]
    mul: list[Call] = [ops.mul, lambda x, other, out: torch.mul(x, other, out=out)]
    add: list[Call] = [ops.add, lambda x, other, out: torch.add(x, other, out=out)]
    for dtype in (F32, BF16, F16):
        for rows in (16, 32768):
            full = (rows, 4096)
            for name, calls, shapes in (
                ("GELU", gelu("none"), [full, full]),
                ("GELU, tanh", gelu("tanh"), [full, full]),
                ("SiLU", silu, [full, full]),
                ("Mul", mul, [full, full, full]),
                ("Add", add, [full, full, full]),
                ("Add, a row", add, [full, (4096,), full]),
            ):
                ours, theirs = device_seconds(calls, dtype, *shapes)
                rate = shapes.count(full) * rows * 4096 * dtype.itemsize / ours
                label = [name, name_of(dtype), f"{rows}×4096", f"{ours * 1e6:.1f}"]
                yield [*label, f"{rate / copy_bandwidth():.0%}", f"{theirs / ours:.2f}"]


def run() -> None:
    print_table(["Operator", "dtype", "Shape", "µs", "Of copy", "Ratio"], elementwise_rows())
