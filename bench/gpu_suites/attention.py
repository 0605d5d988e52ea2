"""Paged decoding and prompts, against PyTorch's fastest back end on the same tokens, unpaged."""

import functools
from collections.abc import Iterator
from typing import Any

import gpu_targets
import gpu_timing
import torch
from gpu_timing import BF16, Call, Shape
from infini import ops
from report import print_table
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

HEAD_SIZE, PAGE_SIZE = 128, 16
NATIVE, CUDNN = 0, 2
BACKENDS = (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION)
OPTIONS: dict[str, Any] = {"causal": True, "window_size": (-1, -1), "softcap": 0.0}


def pytorch(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, _out: Tensor) -> Tensor:
    q, k, v = (x.transpose(1, 2) for x in (q, k, v))
    with sdpa_kernel(backend):
        return torch.nn.functional.scaled_dot_product_attention(
            q, k, v, is_causal=q.size(2) > 1, enable_gqa=True
        )


def measure(ours: list[Call], queries: Shape, keys: Shape) -> tuple[list[float], float, str]:
    """Our times, and the time and name of the fastest of PyTorch's back ends that take the call."""
    shapes = queries, keys, keys, queries
    theirs: dict[str, Call] = {}
    for backend in BACKENDS:
        try:
            pytorch(backend, *(gpu_timing.normal(shape) for shape in shapes))
        except RuntimeError:
            continue
        theirs[backend.name.removesuffix("_ATTENTION").lower()] = functools.partial(
            pytorch, backend
        )
    seconds = gpu_timing.device_seconds([*ours, *theirs.values()], BF16, *shapes)
    return seconds[: len(ours)], *min(zip(seconds[len(ours) :], theirs, strict=True))


def shuffled_pages(batch: int, keys: int) -> Tensor:
    return torch.randperm(batch * keys // PAGE_SIZE, device=gpu_timing.DEVICE).int().view(batch, -1)


def as_pages(cache: Tensor) -> Tensor:
    return cache.view(-1, PAGE_SIZE, *cache.shape[2:])


def decode_row(batch: int, keys: int, heads: int, key_heads: int, counts: bool) -> list[str]:
    one = torch.ones(1, device=gpu_timing.DEVICE)
    options: dict[str, Any] = OPTIONS | {
        "block_table": shuffled_pages(batch, keys),
        "cache_seqlens": torch.full((batch,), keys, dtype=torch.int32, device=gpu_timing.DEVICE),
        "rotary_interleaved": False,
        "num_splits": 0,
        "return_softmax_lse": False,
        "k_scale": one,
        "v_scale": one,
        "implementation_index": NATIVE,
    }

    def paged(form: str, q: Tensor, k: Tensor, v: Tensor, out: Tensor) -> None:
        if form == "fp8":
            k, v = (x.view(torch.uint8).view(2, *x.shape)[0] for x in (k, v))
        ops.flash_attn_with_kvcache(
            q, as_pages(k), as_pages(v), kv_cache_dtype=form, out=out, **options
        )

    queries, cache = (batch, 1, heads, HEAD_SIZE), (batch, keys, key_heads, HEAD_SIZE)
    calls: list[Call] = [functools.partial(paged, form) for form in ("auto", "fp8")]
    (ours, fp8), theirs, name = measure(calls, queries, cache)
    fraction = 2 * torch.Size(cache).numel() * BF16.itemsize / ours / gpu_timing.copy_bandwidth()
    if counts:
        gpu_targets.DECODING.figures.append(fraction)
    label = [str(batch), str(keys), f"{heads}/{key_heads}", f"{ours * 1e6:.1f}"]
    return [*label, f"{fraction:.0%}", name, f"{theirs / ours:.2f}", f"{fp8 * 1e6:.1f}"]


def prompt_row(batch: int, length: int, counts: bool) -> list[str]:
    starts = torch.arange(batch + 1, dtype=torch.int32, device=gpu_timing.DEVICE) * length
    options: dict[str, Any] = OPTIONS | {
        "max_seqlen_q": length,
        "max_seqlen_k": length,
        "dropout_p": 0.0,
        "deterministic": False,
        "return_attn_probs": False,
    }

    def attend(index: int, table: Tensor | None, *operands: Tensor) -> None:
        q, k, v, out = (x.flatten(0, 1) for x in operands)
        if table is not None:
            k, v = map(as_pages, operands[1:3])
        ops.flash_attn_varlen_func(
            q,
            k,
            v,
            starts,
            starts,
            block_table=table,
            out=out,
            implementation_index=index,
            **options,
        )

    ways = (CUDNN, None), (CUDNN, shuffled_pages(batch, length)), (NATIVE, None)
    calls: list[Call] = [functools.partial(attend, *way) for way in ways]
    queries, keys = (batch, length, 32, HEAD_SIZE), (batch, length, 8, HEAD_SIZE)
    ours, theirs, name = measure(calls, queries, keys)
    if counts:
        gpu_targets.PROMPTS.figures.append(theirs / ours[0])
    rate = 2 * torch.Size(queries).numel() * (length + 1) / ours[0]
    label = [str(batch), str(length), f"{ours[0] * 1e6:.1f}", f"{rate / 1e12:.0f}", name]
    return [*label, *(f"{theirs / seconds:.2f}" for seconds in ours)]


def decode_rows() -> Iterator[list[str]]:
    for key_heads, heads in ((8, 32), (32, 32), (8, 64)):
        yield decode_row(32, 4096, heads, key_heads, counts=True)
        for batch, keys in ((32, 256), (1, 4096), (1, 65536)):
            yield decode_row(batch, keys, heads, key_heads, counts=False)


def prompt_rows() -> Iterator[list[str]]:
    yield prompt_row(8, 128, counts=False)
    for length in (512, 1024, 2048, 4096, 8192):
        yield prompt_row(1, length, counts=True)


def run() -> None:
    headings = ["Decoding: batch", "Keys", "Heads", "µs", "Of copy", "PyTorch", "Ratio", "fp8, µs"]
    print_table(headings, decode_rows())
    headings = ["Prompts: batch", "Tokens", "µs", "TFLOP/s", "PyTorch"]
    print_table([*headings, "cuDNN", "cuDNN, paged", "Native kernel"], prompt_rows())
