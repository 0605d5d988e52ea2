"""The norms, softmax and argmax."""

from collections.abc import Iterator

import gpu_targets
import gpu_timing
import torch
import torch.nn.functional as F
from gpu_timing import BF16, F32, Call, Shape, device_seconds, name_of
from infini import ops
from report import print_table

# Of a model's width, and long enough for the launch not to matter.
LARGE = ((32768, 4096), (16384, 8192))
OTHERS = ((16, 4096), (1 << 20, 128), (16, 128256), (2048, 50257))


def cases(rows: int, width: int) -> Iterator[tuple[str, list[Call], list[Shape], int]]:
    """A name, our call and PyTorch's, their operands, and how many matrices they read or write."""
    full, row = (rows, width), (width,)
    indices = torch.empty(rows, dtype=torch.int64, device=gpu_timing.DEVICE)
    rms: list[Call] = [ops.rms_norm, lambda x, weight, _: F.rms_norm(x, row, weight, 1e-6)]
    yield "RMSNorm", rms, [full, row, full], 2
    fused: list[Call] = [
        lambda x, residual, weight: ops.fused_add_rms_norm(x, residual, weight, 1e-6),
        lambda x, residual, weight: F.rms_norm(residual.add_(x), row, weight, 1e-6),
    ]
    yield "Add, RMSNorm", fused, [full, full, row], 4
    layer: list[Call] = [ops.layer_norm, lambda x, w, bias, _: F.layer_norm(x, row, w, bias)]
    yield "LayerNorm", layer, [full, row, row, full], 2
    softmax: list[Call] = [
        lambda x, out: ops.softmax(x, -1, None, out),
        lambda x, out: torch.softmax(x, -1, out=out),
    ]
    yield "Softmax", softmax, [full, full], 2
    argmax: list[Call] = [
        lambda x: ops.argmax(x, -1, False, indices),
        lambda x: torch.argmax(x, -1, out=indices),
    ]
    yield "Argmax", argmax, [full], 1


def shape_rows(dtype: torch.dtype, rows: int, width: int, counts: bool) -> Iterator[list[str]]:
    for name, calls, shapes, matrices in cases(rows, width):
        ours, theirs = device_seconds(calls, dtype, *shapes)
        fraction = matrices * rows * width * dtype.itemsize / ours / gpu_timing.copy_bandwidth()
        if counts and name.endswith("Norm"):
            gpu_targets.NORMS.figures.append(fraction)
        label = [name, name_of(dtype), f"{rows}×{width}", f"{ours * 1e6:.1f}"]
        yield [*label, f"{fraction:.0%}", f"{theirs / ours:.2f}"]


def table_rows() -> Iterator[list[str]]:
    for dtype in (F32, BF16):
        for shape in (*LARGE, *OTHERS):
            yield from shape_rows(dtype, *shape, counts=shape in LARGE)


def run() -> None:
    print_table(["Operator", "dtype", "Shape", "µs", "Of copy", "Ratio"], table_rows())
