"""Gemm, by cuBLASLt and by cuBLAS."""

import functools
from collections.abc import Iterator

import torch
from gpu_timing import BF16, F16, F32, Call, Shape, device_seconds, name_of
from infini import ops
from report import print_table


def gemm_row(dtype: torch.dtype, m: int, n: int, k: int, c_shape: Shape | None) -> list[str]:
    def ours(index: int, a: torch.Tensor, w: torch.Tensor, *rest: torch.Tensor) -> None:
        c = rest[0] if c_shape is not None else None
        ops.gemm(a, w, c, trans_b=True, y=rest[-1], implementation_index=index)

    def pytorch(a: torch.Tensor, w: torch.Tensor, *rest: torch.Tensor) -> None:
        if c_shape is None:
            torch.mm(a, w.T, out=rest[-1])
        else:
            torch.addmm(rest[0], a, w.T, out=rest[-1])

    shapes = [(m, k), (n, k), *([c_shape] if c_shape is not None else []), (m, n)]
    calls: list[Call] = [functools.partial(ours, 1), functools.partial(ours, 0), pytorch]
    lt, blas, theirs = device_seconds(calls, dtype, *shapes)
    c = "none" if c_shape is None else str(list(c_shape))
    label = [f"{m}×{n}×{k}", name_of(dtype), c]
    return [*label, f"{lt * 1e6:.1f}", f"{theirs / lt:.2f}", f"{theirs / blas:.2f}"]


def gemm_rows() -> Iterator[list[str]]:
    for m in (1, 16, 128, 1024):
        yield gemm_row(BF16, m, 4096, 4096, None)
        yield gemm_row(BF16, m, 14336, 4096, None)
    for dtype in (BF16, F16, F32):
        yield gemm_row(dtype, 4096, 4096, 4096, None)
    yield gemm_row(F32, 1000, 1000, 1000, None)
    for m, n, k in ((16, 4096, 4096), (4096, 3072, 768), (4096, 4096, 4096)):
        for c_shape in ((n,), (), (m, 1), (m, n)):
            yield gemm_row(BF16, m, n, k, c_shape)


def run() -> None:
    print_table(["M×N×K", "dtype", "C", "µs", "cuBLASLt", "cuBLAS"], gemm_rows())
