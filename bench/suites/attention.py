"""Attention: decoding from a cache, causal prefill, and an encoder's padded batch."""

import dataclasses
import functools
from typing import Any

from case import Calls, Case, Work, element_bytes, tensor

PAGE_SIZE = 16


@dataclasses.dataclass(frozen=True)
class Heads:
    queries: int
    keys: int
    size: int

    def __str__(self) -> str:
        return f"{self.queries}/{self.keys} heads of {self.size}"


def torch_attention(*operands: Any, **options: Any) -> Calls:  # noqa: ANN401
    import torch

    function = torch.nn.functional.scaled_dot_product_attention
    return [functools.partial(function, *operands, **options)]


@dataclasses.dataclass(frozen=True)
class Decode(Case):
    """One query for each sequence. Paged, the cache is shuffled; PyTorch's is always dense."""

    heads: Heads
    keys: int
    dtype: str
    batch: int = 1
    paged: bool = False
    group = "Decode attention"

    def __str__(self) -> str:
        return f"{self.batch}×{self.keys} keys, {self.heads}, {self.dtype}" + self.paged * ", paged"

    def work(self) -> Work:
        elements = 2 * self.batch * self.keys * self.heads.keys * self.heads.size
        return Work(bytes_read=elements * element_bytes(self.dtype))

    def caches(self, *shape: int) -> list[Any]:
        return [tensor(self.dtype, *shape, self.heads.size) for _ in "kv"]

    def infiniops(self) -> Calls:
        import torch
        from infini import ops

        heads, table = self.heads, None
        q, out = (tensor(self.dtype, self.batch, 1, heads.queries, heads.size) for _ in range(2))
        if self.paged:
            pages = self.batch * self.keys // PAGE_SIZE
            table = torch.randperm(pages, dtype=torch.int32).view(self.batch, -1)
            caches = self.caches(pages, PAGE_SIZE, heads.keys)
        else:
            caches = [x.transpose(1, 2) for x in self.caches(self.batch, heads.keys, self.keys)]
        tensors = (q, *caches, None, None, None, None, self.keys, None, None, table, None)
        options = (None, True, (-1, -1), 0.0, True, 0, False)
        return [functools.partial(ops.flash_attn_with_kvcache, *tensors, *options, out, None)]

    def pytorch(self) -> Calls:
        # A group of heads as the queries of one head is faster than `enable_gqa`.
        heads = self.heads
        q = tensor(self.dtype, self.batch, heads.keys, heads.queries // heads.keys, heads.size)
        return torch_attention(q, *self.caches(self.batch, heads.keys, self.keys))


@dataclasses.dataclass(frozen=True)
class Prefill(Case):
    heads: Heads
    tokens: int
    dtype: str
    group = "Prefill attention"

    def __str__(self) -> str:
        return f"{self.tokens} tokens, {self.heads}, {self.dtype}"

    def work(self) -> Work:
        return Work(
            flops=2 * self.tokens * (self.tokens + 1) * self.heads.queries * self.heads.size
        )

    def operands(self) -> list[Any]:
        counts = (self.heads.queries, self.heads.keys, self.heads.keys)
        return [tensor(self.dtype, 1, count, self.tokens, self.heads.size) for count in counts]

    def infiniops(self) -> Calls:
        from infini import ops

        q, k, v = self.operands()
        arguments = (q, k, v, None, 0.0, True, None, True, q.clone())
        return [functools.partial(ops.scaled_dot_product_attention, *arguments)]

    def pytorch(self) -> Calls:
        return torch_attention(*self.operands(), is_causal=True, enable_gqa=True)


@dataclasses.dataclass(frozen=True)
class Encoder(Case):
    """As BERT calls it: views of [batch, tokens, heads, size], and padding in every other row."""

    size: int
    tokens: int
    batch: int
    group = "Encoder attention"
    heads = 12

    def __str__(self) -> str:
        return f"{self.batch}×{self.tokens} tokens, {self.heads} heads of {self.size}, float32"

    def operands(self) -> list[Any]:
        import torch

        shape = (self.batch, self.tokens, self.heads, self.size)
        mask = torch.zeros(self.batch, 1, 1, self.tokens)
        mask[1::2, ..., -self.tokens // 4 :] = -torch.inf
        return [*(tensor("float32", *shape).transpose(1, 2) for _ in "qkv"), mask]

    def infiniops(self) -> Calls:
        from infini import ops

        operands = self.operands()
        arguments = (*operands, 0.0, False, None, False, operands[0].clone())
        return [functools.partial(ops.scaled_dot_product_attention, *arguments)]

    def pytorch(self) -> Calls:
        return torch_attention(*self.operands())


LLAMA_8B, LLAMA_7B, SMOL_135M = Heads(32, 8, 128), Heads(32, 32, 128), Heads(9, 3, 64)
DTYPES = ("float32", "bfloat16")

CASES = [
    *(Decode(LLAMA_8B, keys, dtype) for dtype in DTYPES for keys in (128, 1024, 8192)),
    *(Decode(LLAMA_7B, keys, dtype) for dtype in DTYPES for keys in (128, 2048)),
    *(Decode(LLAMA_8B, 1024, dtype, batch=8, paged=True) for dtype in (*DTYPES, "float16")),
    *(Decode(SMOL_135M, keys, "float32", paged=True) for keys in (16, 128, 304)),
    *(Prefill(LLAMA_8B, tokens, dtype) for dtype in DTYPES for tokens in (128, 1024)),
    *(Prefill(SMOL_135M, tokens, "float32") for tokens in (32, 300, 4096)),
    *(Encoder(*sizes) for sizes in ((32, 16, 1), (32, 128, 8), (64, 64, 1), (64, 256, 4))),
]
