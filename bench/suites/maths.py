"""The element-wise maths that has vector code of our own."""

import dataclasses
import functools

from case import Calls, Case, Work, array, element_bytes, tensor


@dataclasses.dataclass(frozen=True)
class Maths(Case):
    name: str
    count: int
    dtype: str
    group = "Element-wise maths"

    def __str__(self) -> str:
        return f"{self.name}, {self.count:,} {self.dtype}"

    def rate(self, seconds: float) -> str:
        return f"{self.count / seconds / 1e9:.2f} G/s"

    def work(self) -> Work:
        return Work(bytes_read=2 * self.count * element_bytes(self.dtype))

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, self.count).abs() + 0.01 for _ in range(2))
        return [functools.partial(getattr(ops, self.name), x, out)]

    def pytorch(self) -> Calls:
        import torch

        x, out = (tensor(self.dtype, self.count).abs() + 0.01 for _ in range(2))
        return [functools.partial(getattr(torch, self.name), x, out=out)]

    def numpy(self) -> Calls:
        import numpy as np

        if self.dtype != "float32" or self.name == "rsqrt":
            return []
        x, out = (abs(array(self.dtype, self.count)) + 0.01 for _ in range(2))
        return [functools.partial(getattr(np, self.name), x, out=out)]


CASES = [
    Maths(name, count, dtype)
    for name in ("exp", "log", "tanh", "sqrt", "rsqrt")
    for dtype, count in (("float32", 10**5), ("float32", 10**7), ("bfloat16", 10**6))
]
