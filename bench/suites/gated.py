"""The gated activations of a transformer's MLP."""

import dataclasses
import functools

from case import Calls, Case, Work, array, element_bytes, tensor


@dataclasses.dataclass(frozen=True)
class Gated(Case):
    rows: int
    width: int
    dtype: str
    activation: str  # "silu", or "gelu" in its tanh form, as Gemma has it.
    group = "Gated activations"

    def __str__(self) -> str:
        return f"{self.activation} {self.rows}×{self.width} {self.dtype}"

    def work(self) -> Work:
        # The output's lines are read too, before they are written.
        return Work(bytes_read=3 * self.rows * self.width * element_bytes(self.dtype))

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, self.rows, parts * self.width) for parts in (2, 1))
        if self.activation == "silu":
            return [functools.partial(ops.silu_and_mul, x, out)]
        return [functools.partial(ops.gelu_and_mul, x, "tanh", out)]

    def pytorch(self) -> Calls:
        """Its best case: gate and up are separate tensors, and nothing is allocated."""
        import torch

        gate, up, out = (tensor(self.dtype, self.rows, self.width) for _ in range(3))
        form = {"approximate": "tanh"} if self.activation == "gelu" else {}
        activate = functools.partial(getattr(torch._C._nn, self.activation), gate, **form, out=out)
        return [lambda: activate().mul_(up)]

    def onnxruntime(self) -> Calls:
        import onnx
        import onnx_graph

        if self.dtype == "bfloat16":
            return []
        gate, up, out = (array(self.dtype, self.rows, self.width) for _ in range(3))
        node = onnx.helper.make_node
        if self.activation == "silu":
            activate = node("QuickGelu", ["gate"], ["active"], domain="com.microsoft", alpha=1.0)
        else:
            activate = node("Gelu", ["gate"], ["active"], approximate="tanh")
        nodes = [activate, node("Mul", ["active", "up"], ["out"])]
        return [onnx_graph.bind(nodes, {"gate": gate, "up": up}, {"out": out})]


SHAPES = [(1, 1536), (1, 14336), (16, 14336), (256, 4864), (4096, 1536)]
CASES = [
    Gated(rows, width, dtype, activation)
    for activation, dtypes in (
        ("silu", ("float32", "bfloat16", "float16")),
        ("gelu", ("float32", "bfloat16")),
    )
    for dtype in dtypes
    for rows, width in SHAPES
]
