"""The norms, softmax and argmax, from one row to thousands."""

import dataclasses
import functools

import numpy as np
from case import Calls, Case, Work, array, element_bytes, tensor

EPS = 1e-6


@dataclasses.dataclass(frozen=True)
class RowWise(Case):
    rows: int
    width: int
    dtype: str
    name = ""
    # How many tensors of rows it reads or writes. An output's lines are read too.
    tensors = 2

    def __str__(self) -> str:
        return f"{self.name} {self.rows:,} × {self.width:,} {self.dtype}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.width

    def work(self) -> Work:
        return Work(bytes_read=self.tensors * self.rows * self.width * element_bytes(self.dtype))

    def onnx_node(self, kind: str, vectors: list[str], **attributes: float) -> Calls:
        """A node from x and some constants, each with a value for every column, to out."""
        import onnx
        import onnx_graph

        if self.dtype == "bfloat16":
            return []
        x, out = (array(self.dtype, *self.shape) for _ in range(2))
        node = onnx.helper.make_node(kind, ["x", *vectors], ["out"])
        node.attribute.extend(onnx.helper.make_attribute(*item) for item in attributes.items())
        constants = {name: array(self.dtype, self.width) for name in vectors}
        return [onnx_graph.bind([node], {"x": x}, {"out": out}, constants)]


class RmsNorm(RowWise):
    group, name = "Normalisation", "RMS"

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, *self.shape) for _ in range(2))
        return [functools.partial(ops.rms_norm, x, tensor(self.dtype, self.width), out)]

    def pytorch(self) -> Calls:
        import torch

        x, weight = tensor(self.dtype, *self.shape), tensor(self.dtype, self.width)
        return [functools.partial(torch.rms_norm, x, [self.width], weight, EPS)]

    def onnxruntime(self) -> Calls:
        return self.onnx_node("RMSNormalization", ["weight"], epsilon=EPS)


class AddRmsNorm(RowWise):
    """In place. A weight of zeros keeps the residual from growing with each call."""

    group, name = "Normalisation", "add + RMS"

    def infiniops(self) -> Calls:
        from infini import ops

        x, residual = (tensor(self.dtype, *self.shape) for _ in range(2))
        weight = tensor(self.dtype, self.width).zero_()
        return [functools.partial(ops.fused_add_rms_norm, x, residual, weight, EPS)]

    def pytorch(self) -> Calls:
        import torch

        x, residual = (tensor(self.dtype, *self.shape) for _ in range(2))
        weight = tensor(self.dtype, self.width)
        x.zero_()
        return [lambda: torch.rms_norm(residual.add_(x), [self.width], weight, EPS)]

    def onnxruntime(self) -> Calls:
        import onnx
        import onnx_graph

        if self.dtype == "bfloat16":
            return []
        x, skip, out, total = (array(self.dtype, *self.shape) for _ in range(4))
        node = onnx.helper.make_node(
            "SkipSimplifiedLayerNormalization",
            ["x", "skip", "weight"],
            ["out", "", "", "sum"],
            domain="com.microsoft",
            epsilon=EPS,
        )
        constants = {"weight": array(self.dtype, self.width)}
        return [
            onnx_graph.bind([node], {"x": x, "skip": skip}, {"out": out, "sum": total}, constants)
        ]


class LayerNorm(RowWise):
    group, name = "Normalisation", "layer"

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, *self.shape) for _ in range(2))
        weight, bias = (tensor(self.dtype, self.width) for _ in range(2))
        return [functools.partial(ops.layer_norm, x, weight, bias, out)]

    def pytorch(self) -> Calls:
        import torch

        x = tensor(self.dtype, *self.shape)
        weight, bias = (tensor(self.dtype, self.width) for _ in range(2))
        return [functools.partial(torch.layer_norm, x, [self.width], weight, bias)]

    def onnxruntime(self) -> Calls:
        return self.onnx_node("LayerNormalization", ["weight", "bias"])


class Softmax(RowWise):
    group, name = "Softmax", "last axis of"

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = (tensor(self.dtype, *self.shape) for _ in range(2))
        return [functools.partial(ops.softmax, x, -1, None, out)]

    def pytorch(self) -> Calls:
        import torch

        x, out = (tensor(self.dtype, *self.shape) for _ in range(2))
        return [functools.partial(torch._softmax, x, -1, False, out=out)]

    def onnxruntime(self) -> Calls:
        return self.onnx_node("Softmax", [])


class Argmax(RowWise):
    group, name, tensors = "Argmax", "last axis of", 1

    def infiniops(self) -> Calls:
        from infini import ops

        x, out = tensor(self.dtype, *self.shape), np.empty(self.rows, "int64")
        return [functools.partial(ops.argmax, x, -1, False, out)]

    def pytorch(self) -> Calls:
        import torch

        return [functools.partial(torch.argmax, tensor(self.dtype, *self.shape), -1)]

    def numpy(self) -> Calls:
        if self.dtype == "bfloat16":
            return []
        return [functools.partial(array(self.dtype, *self.shape).argmax, -1)]


DTYPES = ("float32", "bfloat16", "float16")
SHAPES = [(1, 4096), (32, 4096), (512, 768), (4096, 4096)]
VOCABULARY = (1, 128_000)
CASES = [
    *(
        kind(*shape, dtype)
        for kind in (RmsNorm, AddRmsNorm, LayerNorm)
        for dtype in DTYPES
        for shape in SHAPES
    ),
    *(Softmax(*shape, dtype) for dtype in DTYPES for shape in [*SHAPES, (4096, 128), VOCABULARY]),
    *(Argmax(*VOCABULARY, dtype) for dtype in DTYPES[:2]),
]
