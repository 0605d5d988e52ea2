"""Paged decode and packed prefill, against PyTorch's attention on the same tokens without pages."""

from collections.abc import Iterator
from typing import Any

import torch
from gpu_timing import BF16, copy_bandwidth, device_seconds
from infini import ops
from report import print_table

HEAD_SIZE, PAGE_SIZE = 128, 16
OURS: dict[str, Any] = {
    "implementation_index": 0,
    "causal": True,
    "window_size": (-1, -1),
    "softcap": 0.0,
}


def peer(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, _out: torch.Tensor) -> None:
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    torch.nn.functional.scaled_dot_product_attention(
        q, k, v, is_causal=q.size(2) > 1, enable_gqa=True
    )


def decode_row(batch: int, keys: int, heads: int, key_heads: int) -> list[str]:
    table = torch.randperm(batch * keys // PAGE_SIZE, device="cuda").int().view(batch, -1)
    options: dict[str, Any] = OURS | {
        "block_table": table,
        "cache_seqlens": torch.full((batch,), keys, dtype=torch.int32, device="cuda"),
        "rotary_interleaved": False,
        "num_splits": 0,
        "return_softmax_lse": False,
    }

    def paged(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, out: torch.Tensor) -> None:
        k, v = (x.view(-1, PAGE_SIZE, key_heads, HEAD_SIZE) for x in (k, v))
        ops.flash_attn_with_kvcache(q, k, v, out=out, **options)

    queries, cache = (batch, 1, heads, HEAD_SIZE), (batch, keys, key_heads, HEAD_SIZE)
    ours, theirs = device_seconds([paged, peer], BF16, queries, cache, cache, queries)
    rate = 2 * torch.Size(cache).numel() * BF16.itemsize / ours
    label = [str(batch), str(keys), f"{heads}/{key_heads}", f"{ours * 1e6:.1f}"]
    return [*label, f"{rate / copy_bandwidth():.0%}", f"{theirs / ours:.2f}"]


def prefill_row(batch: int, length: int, heads: int, key_heads: int) -> list[str]:
    starts = torch.arange(batch + 1, dtype=torch.int32, device="cuda") * length
    options: dict[str, Any] = OURS | {
        "max_seqlen_q": length,
        "max_seqlen_k": length,
        "dropout_p": 0.0,
        "deterministic": False,
        "return_attn_probs": False,
    }

    def packed(*operands: torch.Tensor) -> None:
        q, k, v, out = (x.flatten(0, 1) for x in operands)
        ops.flash_attn_varlen_func(q, k, v, starts, starts, out=out, **options)

    queries, keys = (batch, length, heads, HEAD_SIZE), (batch, length, key_heads, HEAD_SIZE)
    ours, theirs = device_seconds([packed, peer], BF16, queries, keys, keys, queries)
    operations = 2 * torch.Size(queries).numel() * (length + 1)
    label = [str(batch), str(length), f"{heads}/{key_heads}", f"{ours * 1e6:.1f}"]
    return [*label, f"{operations / ours / 1e12:.1f}", f"{theirs / ours:.2f}"]


def decode_rows() -> Iterator[list[str]]:
    for key_heads, heads in ((8, 32), (32, 32), (8, 64)):
        for batch, keys in ((32, 4096), (32, 256), (1, 4096), (1, 65536)):
            yield decode_row(batch, keys, heads, key_heads)


def run() -> None:
    print_table(["Decode: batch", "Keys", "Heads", "µs", "Of copy", "Ratio"], decode_rows())
    prefills = (prefill_row(batch, length, 32, 8) for batch, length in ((8, 128), (1, 2048)))
    print_table(["Prefill: batch", "Tokens", "Heads", "µs", "TFLOP/s", "Ratio"], prefills)
