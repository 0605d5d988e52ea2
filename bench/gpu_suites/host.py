"""What a call costs the host."""

import functools
from collections.abc import Iterator

import torch
from gpu_timing import BF16, Call, host_microseconds
from infini import ops
from report import print_table


def host_rows() -> Iterator[list[str]]:
    a, b, y = (torch.randn(64, 64, dtype=BF16, device="cuda") for _ in range(3))
    bias, bind = b[0], functools.partial
    gelu: Call = torch._C._nn.gelu  # Its stub lacks `out`.
    for name, ours, theirs in (
        ("Gemm", bind(ops.gemm, a, b, y), bind(torch.mm, a, b, out=y)),
        ("Gemm, bias", bind(ops.gemm, a, b, bias, y=y), bind(torch.addmm, bias, a, b, out=y)),
        ("GELU", bind(ops.gelu, a, "none", y), bind(gelu, a, out=y)),
        ("Add", bind(ops.add, a, b, y), bind(torch.add, a, b, out=y)),
    ):
        yield [name, f"{host_microseconds(ours):.1f}", f"{host_microseconds(theirs):.1f}"]


def run() -> None:
    print_table(["Host time of a call", "Ours, µs", "PyTorch, µs"], host_rows())
