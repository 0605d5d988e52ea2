"""Products, from tiny to large, and an MLP block."""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Any

from case import Calls, Case, Work, array, element_bytes, tensor

# Several times the largest last-level cache that a few cores have to themselves.
COLD_BYTES = 256 << 20
GGML_TYPES = {"float32": 0, "float16": 1, "bfloat16": 30}


@dataclasses.dataclass(frozen=True)
class Gemm(Case):
    group: str
    m: int
    n: int
    k: int
    dtype: str = "float32"
    trans_a: bool = False
    trans_b: bool = False
    bias: bool = False
    batch: tuple[int, ...] = ()
    # Whether B is a model's weight, which ONNX Runtime packs ahead of time, and we do if `packed`.
    is_weight: bool = False
    packed: bool = False
    # For a call so short that reading its arguments counts: the library whose tensors it gets.
    tensors: str = ""

    def __str__(self) -> str:
        batch = "".join(f"{count} of " for count in self.batch)
        notes = ["Aᵀ" * self.trans_a, "Bᵀ" * self.trans_b, "bias" * self.bias, self.tensors]
        return ", ".join(filter(None, [f"{batch}{self.m}×{self.n}×{self.k} {self.dtype}", *notes]))

    def work(self) -> Work:
        size = self.n * self.k * element_bytes(self.dtype)
        flops = 2 * self.m * self.n * self.k * (self.batch or (1,))[0]
        if self.is_weight and self.m <= 16:
            return Work(flops, False, size, -(-COLD_BYTES // size))
        return Work(flops if flops > 1e6 else 0, self.dtype == "float64")

    def rate(self, seconds: float) -> str:
        work = self.work()
        if work.bytes_read:
            return f"{work.bytes_read / seconds / 1e9:.1f} GB/s"
        return (
            super().rate(seconds) if self.tensors else f"{work.flops / seconds / 1e9:.0f} GFLOP/s"
        )

    def operands(self, make: Callable[..., Any]) -> tuple[Any, list[Any], Any, Any]:
        """A, enough Bs that none is still in a cache when it is used again, the bias and Y."""

        def matrix(rows: int, columns: int, transposed: bool) -> Any:  # noqa: ANN401
            if transposed:
                return make(self.dtype, *self.batch, columns, rows).swapaxes(-1, -2)
            return make(self.dtype, *self.batch, rows, columns)

        bs = [matrix(self.k, self.n, self.trans_b) for _ in range(self.work().buffers)]
        bias = make(self.dtype, self.n) if self.bias else None
        return matrix(self.m, self.k, self.trans_a), bs, bias, matrix(self.m, self.n, False)

    def infiniops(self) -> Calls:
        from infini import ops

        a, bs, bias, y = self.operands(array if self.tensors == "NumPy" else tensor)
        bs = [ops.PackedWeight(b) for b in bs] if self.packed else bs
        if self.bias:
            return [functools.partial(ops.gemm, a, b, bias, y=y) for b in bs]
        return [functools.partial(ops.gemm, a, b, y) for b in bs]

    def pytorch(self) -> Calls:
        import torch

        if self.tensors == "NumPy":
            return []
        a, bs, bias, y = self.operands(tensor)
        if self.bias:
            return [functools.partial(torch.addmm, bias, a, b, out=y) for b in bs]
        return [functools.partial(torch.bmm if self.batch else torch.mm, a, b, out=y) for b in bs]

    def numpy(self) -> Calls:
        import numpy as np

        if self.tensors == "PyTorch" or self.dtype not in ("float32", "float64"):
            return []
        a, bs, bias, y = self.operands(array)
        if self.bias:
            return [lambda: np.add(np.matmul(a, bs[0], y), bias, y)]
        return [functools.partial(np.matmul, a, b, y) for b in bs]

    def onnxruntime(self) -> Calls:
        import onnx
        import onnx_graph

        if self.tensors == "PyTorch" or self.dtype == "bfloat16":
            return []
        a, bs, bias, y = self.operands(array)
        inputs = {"a": a.T if self.trans_a else a, **({"c": bias} if self.bias else {})}
        flags: dict[str, Any] = {"transA": int(self.trans_a), "transB": int(self.trans_b)}
        node = onnx.helper.make_node("Gemm", ["a", "b", "c"][: 2 + self.bias], ["y"], **flags)
        if self.batch:
            node = onnx.helper.make_node("MatMul", ["a", "b"], ["y"])
        weights = [{"b": b.T if self.trans_b else b} for b in bs]
        if self.is_weight:
            return [onnx_graph.bind([node], inputs, {"y": y}, b) for b in weights]
        return [onnx_graph.bind([node], inputs | b, {"y": y}) for b in weights]

    def llama_cpp(self, repacked: bool) -> Calls:
        """It has one layout and float32 activations, and is spared the bias."""
        import ml_dtypes  # noqa: F401  # Teaches NumPy bfloat16.
        from llama_cpp import products

        if self.trans_a or not self.trans_b or self.dtype not in GGML_TYPES:
            return []
        x, weight = array("float32", self.m, self.k), array(self.dtype, self.n, self.k)
        return products.calls(x, weight, GGML_TYPES[self.dtype], self.work().buffers, repacked)


@dataclasses.dataclass(frozen=True)
class Mlp(Case):
    """That of examples/mlp.py, packed and fused. A round is 12 blocks, as in GPT-2."""

    tokens: int
    group = "MLP block"
    width, hidden, blocks = 768, 3072, 12

    def __str__(self) -> str:
        return f"{self.tokens}×{self.width}→{self.hidden}→{self.width} float32"

    def work(self) -> Work:
        weights = 2 * self.width * self.hidden
        return Work(2 * self.tokens * weights, False, 4 * weights, self.blocks)

    def layers(self) -> list[list[Any]]:
        shapes = [
            (self.hidden, self.width),
            (self.hidden,),
            (self.width, self.hidden),
            (self.width,),
        ]
        return [[tensor("float32", *shape) / 32 for shape in shapes] for _ in range(self.blocks)]

    def infiniops(self) -> Calls:
        from infini import ops

        x, y, h = (tensor("float32", self.tokens, n) for n in (self.width, self.width, self.hidden))

        def block(up: Any, up_bias: Any, down: Any, down_bias: Any) -> None:  # noqa: ANN401
            ops.linear(x, up, up_bias, "gelu_tanh", h)
            ops.linear(h, down, down_bias, y)

        pack = functools.partial(ops.PackedWeight, trans_b=True)
        return [functools.partial(block, pack(w), b, pack(v), c) for w, b, v, c in self.layers()]

    def pytorch(self) -> Calls:
        from torch.nn.functional import gelu, linear

        x = tensor("float32", self.tokens, self.width)

        def block(up: Any, up_bias: Any, down: Any, down_bias: Any) -> None:  # noqa: ANN401
            linear(gelu(linear(x, up, up_bias), approximate="tanh"), down, down_bias)

        return [functools.partial(block, *layer) for layer in self.layers()]


weight = functools.partial(Gemm, is_weight=True, trans_b=True)
BOTH = (False, True)
LARGE, PACKED = "Large matmul", "Matmul with a PackedWeight"
CASES = [
    *(Gemm(LARGE, 1024, 1024, 1024, "float32", *flags) for flags in itertools.product(BOTH, BOTH)),
    Gemm(LARGE, 500, 500, 500),
    Gemm(LARGE, 777, 1001, 555, bias=True),
    Gemm(LARGE, 2047, 2049, 2051),
    Gemm(LARGE, 4096, 4096, 4096, trans_b=True, bias=True),
    Gemm(LARGE, 1024, 1024, 1024, "float64"),
    Gemm(LARGE, 1501, 999, 700, "float64", trans_b=True, bias=True),
    weight(LARGE, 64, 4096, 4096),
    weight(LARGE, 128, 3072, 768, trans_b=False, bias=True),
    weight(LARGE, 512, 4096, 4096),
    *(
        weight(
            "Matmul, M = 1" if m == 1 else "Matmul, M = 2 to 16", m, n, k, dtype, trans_b=trans_b
        )
        for dtype, m, n, k in [
            ("float32", 1, 4096, 4096),
            ("float32", 1, 3072, 768),
            ("bfloat16", 1, 4096, 14336),
            ("float16", 1, 3072, 768),
            ("float32", 2, 768, 3072),
            ("float32", 4, 14336, 4096),
            ("float32", 8, 3072, 768),
            ("float32", 16, 4096, 4096),
            ("bfloat16", 8, 4096, 4096),
            ("float16", 4, 4096, 4096),
        ]
        for trans_b in BOTH
    ),
    *(
        weight("16-bit matmul, M = 64 to 512", m, n, k, dtype)
        for dtype in ("bfloat16", "float16")
        for m, n, k in [(64, 2048, 2048), (512, 3072, 768)]
    ),
    *(weight(PACKED, m, 4096, 4096, packed=True) for m in (1, 8, 16, 64, 512)),
    *(weight(PACKED, m, 4096, 4096, "bfloat16", packed=True) for m in (1, 8)),
    *(
        Gemm("Small matmul", size, size, size, batch=batch, tensors=tensors)
        for size, batch in [
            *((size, ()) for size in (2, 16, 33, 64, 70, 128)),
            (4, (256,)),
            (32, (32,)),
        ]
        for tensors in ("PyTorch", "NumPy")
    ),
    *map(Mlp, (1, 8, 128)),
]
