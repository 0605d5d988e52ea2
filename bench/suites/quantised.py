"""Products with quantised weights and int8 activations, against llama.cpp."""

import dataclasses
import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from case import Calls, Case, Work, array

from suites.gemm import COLD_BYTES


class Format(NamedTuple):
    ggml_type: int
    elements: int
    bytes: int
    # Where the float16 scales are in a block.
    scales: tuple[int, ...]


# Not from `gguf`: it can load a second OpenMP runtime, which then binds all threads to one core.
FORMATS = {
    "q4_0": Format(2, 32, 18, (0,)),
    "q4_k": Format(12, 256, 144, (0, 2)),
    "q5_0": Format(6, 32, 22, (0,)),
    "q5_k": Format(13, 256, 176, (0, 2)),
    "q6_k": Format(14, 256, 210, (208,)),
    "q8_0": Format(8, 32, 34, (0,)),
    "iq4_xs": Format(23, 256, 136, (0,)),
}


@dataclasses.dataclass(frozen=True)
class Quantised(Case):
    group: str
    format: str
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}×{self.n}×{self.k} {self.format}"

    def work(self) -> Work:
        size = self.n * self.k // FORMATS[self.format].elements * FORMATS[self.format].bytes
        operations = 2 * self.m * self.n * self.k
        if self.m <= 16:
            return Work(bytes_read=size, buffers=-(-COLD_BYTES // size), int8_operations=operations)
        return Work(int8_operations=operations)

    def rate(self, seconds: float) -> str:
        work = self.work()
        if work.bytes_read:
            return f"{work.bytes_read / seconds / 1e9:.1f} GB/s"
        return f"{work.int8_operations / seconds / 1e9:.0f} GOP/s"

    def weight(self) -> Any:  # noqa: ANN401
        _, elements, size, scales = FORMATS[self.format]
        shape = (self.n, self.k // elements, size)
        blocks = np.frombuffer(
            bytearray(np.random.default_rng(0).bytes(math.prod(shape))), np.uint8
        )
        for at in scales:
            blocks.reshape(shape)[..., at : at + 2] = np.array([0.01], np.float16).view(np.uint8)
        return blocks.reshape(self.n, -1)

    def infiniops(self) -> Calls:
        from infini import ops

        x, y = array("float32", self.m, self.k), array("float32", self.m, self.n)
        pack = functools.partial(ops.PackedWeight.from_gguf, self.weight(), self.format, "int8")
        return [functools.partial(ops.gemm, x, pack(), y) for _ in range(self.work().buffers)]

    def llama_cpp(self, repacked: bool) -> Calls:
        from llama_cpp import products

        x, kind = array("float32", self.m, self.k), FORMATS[self.format].ggml_type
        return products.calls(x, self.weight(), kind, self.work().buffers, repacked)


def cases(group: str, sizes: list[tuple[int, int, int]]) -> list[Case]:
    """K is rounded up to whole blocks."""
    return [
        Quantised(group, name, m, n, k + -k % FORMATS[name].elements)
        for name, (m, n, k) in itertools.product(FORMATS, sizes)
    ]


CASES = [
    *cases(
        "Quantised matmul, M = 1",
        [(1, 1536, 576), (1, 576, 1536), (1, 4096, 4096), (1, 4096, 14336)],
    ),
    *cases(
        "Quantised matmul, M = 2 to 16",
        [(2, 4096, 4096), (4, 14336, 4096), (7, 1536, 576), (16, 2048, 8192)],
    ),
    *cases(
        "Quantised matmul, M = 64 to 512", [(64, 4096, 4096), (200, 1536, 576), (512, 2048, 14336)]
    ),
]
