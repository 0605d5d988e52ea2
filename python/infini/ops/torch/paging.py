"""Attention for transformers' continuous batching, on its cache's pages where they lie.

The stock code copies every sequence's keys out, and attends to them all under one mask.
"""

import dataclasses
import functools
import inspect
from typing import Any, NamedTuple

import torch
from infini import ops
from infini.ops.torch.lazy import Lazy
from infini.ops.torch.memory import empty
from infini.ops.torch.replacement import REFUSALS, can_run, supported_by
from torch import Tensor

SUPPORTED = supported_by("flash_attn_varlen_func") - {("cpu", torch.float64)}


class Packed(NamedTuple):
    """The keys and values of several sequences: end to end, or in the pages of a table."""

    keys: Tensor
    values: Tensor
    starts: Tensor
    longest: int
    table: Tensor | None = None


def attend_to_sequences(
    q: Tensor, starts: Tensor, keys: Packed, scale: float | None, causal: bool, out: Tensor
) -> None:
    """`q` is [1, heads, tokens, size], and `out` [1, tokens, heads, size]."""
    k, v, k_starts, longest, table = keys
    packed = q[0].transpose(0, 1), k, v, starts, k_starts, longest, longest, out[0]
    ops.flash_attn_varlen_func(*packed, block_table=table, softmax_scale=scale, causal=causal)


@dataclasses.dataclass
class Pages:
    """One layer's part of the cache in one step. We take each slot for a page."""

    keys: Tensor
    values: Tensor
    read: Tensor
    written: Tensor
    q_starts: Tensor
    k_starts: Tensor
    mask: object
    """The one that says no more than that each sequence is causal."""

    def write(self, k: Tensor, v: Tensor) -> tuple["Gathered", "Gathered"]:
        self.keys[self.written] = k[0].transpose(0, 1)
        self.values[self.written] = v[0].transpose(0, 1)
        return Gathered(self, self.keys), Gathered(self, self.values)

    def attend(self, q: Tensor, k: Any, v: Any, mask: object, scale: float | None) -> Tensor | None:
        is_unchanged = type(v) is Gathered and k.slots is self.keys and v.slots is self.values
        if not is_unchanged or mask is not self.mask or not can_run(q, SUPPORTED):
            return None
        _, heads, length, _ = q.shape
        longest = int(self.k_starts.diff().max())
        places = self.k_starts[:-1, None] + torch.arange(longest, device=q.device)
        table = self.read[places.clamp_(max=len(self.read) - 1)]
        out = empty(q, 1, length, heads, v.shape[3])
        # The two may be views of one buffer, from different offsets to its end.
        count = min(len(self.keys), len(self.values))
        keys = Packed(
            self.keys[:count, None], self.values[:count, None], self.k_starts, longest, table
        )
        try:
            attend_to_sequences(q, self.q_starts, keys, scale, True, out)
        except REFUSALS:
            return None
        return out


class Gathered(Lazy):
    """The keys or the values of all sequences, as the cache's `update` returns them."""

    pages: Pages
    slots: Tensor

    def __new__(cls, pages: Pages, slots: Tensor) -> "Gathered":
        shape = 1, slots.shape[1], len(pages.read), slots.shape[2]
        self = cls._make_wrapper_subclass(cls, shape, dtype=slots.dtype, device=slots.device)
        self.pages, self.slots = pages, slots
        return self

    def value(self) -> Tensor:
        return self.slots[self.pages.read].transpose(0, 1)[None].contiguous()


def pages_of(cache: Any, layer: int, options: dict[str, Any], mask: object) -> Pages | None:
    """None for a layer with a window, whose slots are a ring, and for an unknown cache."""
    if type(cache).__name__ != "PagedAttentionCache" or options.get("block_table") is not None:
        return None
    try:
        if hasattr(cache, "layer_to_allocator"):
            allocator = cache.layer_to_allocator[layer]
            if type(allocator).__name__ != "FullAttentionCacheAllocator":
                return None
            group, slots = allocator.index, allocator._kv_token_views[layer]
        else:
            if cache.sliding_windows[layer] != 1:
                return None
            group, index = cache.layer_index_to_group_indices[layer]
            slots = cache.key_cache[index], cache.value_cache[index]
        read, written = options["read_index"][group], options["write_index"][group]
        q_starts, k_starts = options["cu_seq_lens_q"], options["cu_seq_lens_k"]
        k_starts = k_starts["full_attention"] if isinstance(k_starts, dict) else k_starts
    except (AttributeError, KeyError):
        return None
    # With no earlier keys, there is nothing to read but what is written. A device's steps are
    # padded for its graphs, which can't wait for a length.
    read = read if len(read) else written
    if not read.is_cpu or (len(written), len(read)) != (q_starts[-1], k_starts[-1]):
        return None
    return Pages(slots[0], slots[1], read, written, q_starts, k_starts, mask)


@dataclasses.dataclass
class Interceptor:
    """The cache, to a block that updates it itself."""

    cache: Any
    mask: object

    def __getattr__(self, name: str) -> Any:
        return getattr(self.cache, name)

    def update(self, k: Tensor, v: Tensor, layer: int, kwargs: dict[str, Any]) -> Any:
        pages = pages_of(self.cache, layer, kwargs, self.mask)
        return pages.write(k, v) if pages else self.cache.update(k, v, layer, kwargs=kwargs)


def intercept(options: dict[str, Any]) -> None:
    cache = options.get("cache")
    if cache is not None and "kwargs" in parameters_of(type(cache).update):
        options["cache"] = Interceptor(cache, options.get("attention_mask"))


@functools.cache
def parameters_of(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]
