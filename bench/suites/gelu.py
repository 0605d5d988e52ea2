"""GELU in both forms."""

import dataclasses
import functools

from case import Calls, Case, Work, array, element_bytes, tensor


@dataclasses.dataclass(frozen=True)
class Gelu(Case):
    count: int
    dtype: str
    approximate: str
    group = "GELU"

    def __str__(self) -> str:
        return f"{self.count:,} {self.dtype}, {'tanh' if self.approximate == 'tanh' else 'exact'}"

    def rate(self, seconds: float) -> str:
        return f"{self.count / seconds / 1e9:.2f} G/s"

    def work(self) -> Work:
        # The output's lines are read too, before they are written.
        return Work(bytes_read=2 * self.count * element_bytes(self.dtype))

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, self.count) for _ in range(2))
        return [functools.partial(ops.gelu, x, self.approximate, out)]

    def pytorch(self) -> Calls:
        import torch

        x, out = (tensor(self.dtype, self.count) for _ in range(2))
        gelu = functools.partial(torch._C._nn.gelu, approximate=self.approximate)
        return [functools.partial(gelu, x, out=out)]

    def onnxruntime(self) -> Calls:
        import onnx
        import onnx_graph

        if self.dtype == "bfloat16":
            return []
        x, out = (array(self.dtype, self.count) for _ in range(2))
        node = onnx.helper.make_node("Gelu", ["x"], ["out"], approximate=self.approximate)
        return [onnx_graph.bind([node], {"x": x}, {"out": out})]


CASES = [
    Gelu(count, dtype, approximate)
    for dtype in ("float32", "bfloat16", "float16")
    for approximate in ("none", "tanh")
    for count in (10**4, 10**5, 10**6, 10**7)
]
