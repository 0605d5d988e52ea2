"""Our kernels in the place of PyTorch's and of transformers' attention functions."""

import contextlib
import inspect
from typing import Any

import torch
from infini import ops
from infini.ops.torch import paging, patches
from infini.ops.torch.memory import empty
from infini.ops.torch.padding import Sequences
from infini.ops.torch.paging import Packed, attend_to_sequences
from infini.ops.torch.replacement import REFUSALS, can_run, can_trace, supported_by
from torch import Tensor, nn

SUPPORTED = supported_by("scaled_dot_product_attention") - {("cpu", torch.float64)}
HOMES = ("transformers.integrations.sdpa_attention", "transformers.integrations.sdpa_paged")
HANDLED = {"is_causal", "position_bias", "cache", "read_index", "write_index"}


def attend(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor | None:
    """From [batch, heads, length, size] to [batch, length, heads, size]; None if we can't."""
    if type(k) is not Tensor or type(v) is not Tensor or q.ndim != 4 or v.ndim != 4:
        return None
    if torch.compiler.is_compiling():
        return trace(q, k, v, mask, causal, scale)
    if not can_run(q, SUPPORTED):
        return None
    batch, heads, length, _ = q.shape
    out = empty(q, batch, length, heads, v.shape[3])
    return out if attend_into(q, k, v, mask, causal, scale, out.transpose(1, 2)) else None


def attend_into(
    q: Tensor, k: Tensor, v: Tensor, mask: Any, causal: bool, scale: float | None, out: Tensor
) -> bool:
    """Whether we could. All are [batch, heads, length, size]."""
    try:
        if type(k) is not Tensor or type(v) is not Tensor:
            return False
        if mask is None or type(mask) is Tensor:
            ops.scaled_dot_product_attention(q, k, v, mask, 0.0, causal, scale, True, out)
            return True
        if type(mask) is Sequences and (len(q), 1, q.shape[2], k.shape[2]) == mask.shape:
            keys = Packed(k[0].transpose(0, 1), v[0].transpose(0, 1), mask.starts, mask.longest)
            attend_to_sequences(q, mask.starts, keys, scale, causal, out.transpose(1, 2))
            return True
    except REFUSALS:
        pass
    return False


def trace(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor | None:
    if not can_trace(q, SUPPORTED) or (mask is not None and type(mask) is not Tensor):
        return None
    if k.shape[1] != v.shape[1] or (mask is not None and mask.shape[-1] != k.shape[2]):
        return None
    if not all(x.dtype == q.dtype and x.shape[0] == q.shape[0] for x in (k, v)):
        return None
    out: Tensor = torch.ops.infini.scaled_dot_product_attention(
        q, k, v, mask, 0.0, causal, scale, True
    )
    return out.transpose(1, 2).contiguous()


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Tensor:
    """For a block that calls PyTorch's function itself."""
    is_plain = not dropout_p and all(name in ("scale", "enable_gqa") for name in options)
    if is_plain and (options.get("enable_gqa") or key.shape[1] in (1, query.shape[1])):
        out = attend(query, key, value, attn_mask, is_causal, options.get("scale"))
        if out is not None:
            # The result has the layout of the query, as PyTorch's has.
            return (
                out.transpose(1, 2).contiguous() if query.is_contiguous() else out.transpose(1, 2)
            )
    return nn.functional.scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, **options
    )


class Function:
    """Stands in for one of transformers' "sdpa" functions, and hands it what we can't do."""

    def __init__(self, stock: Any) -> None:
        self.stock = stock
        self.originals = patches.originals_in(stock)
        texts = [one for one in stock.__code__.co_consts if type(one) is str and one.isidentifier()]
        # Older releases leave continuous batching's cache to this function.
        self.updates_cache = "cache" in texts
        # The options that it acts on and we don't, whatever a release adds. It ignores the rest.
        self.foreign = tuple({*texts, *inspect.signature(stock).parameters} - HANDLED)

    def __call__(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        out = self.run(module, *args, **kwargs) if patches.are_in_place(self.originals) else None
        return self.stock(module, *args, **kwargs) if out is None else (out, None)

    def run(
        self,
        module: Any,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attention_mask: Any,
        dropout: float = 0.0,
        scaling: float | None = None,
        is_causal: bool | None = None,
        position_bias: Tensor | None = None,
        **options: Any,
    ) -> Tensor | None:
        mask = attention_mask
        for name in self.foreign:
            if options.get(name) is not None and options[name] is not False:
                return None
        if dropout:
            return None
        if self.updates_cache and options.get("cache") is not None:
            pages = paging.pages_of(options["cache"], module.layer_idx, options, mask)
            # If this declines, the stock code only writes the same slots again.
            return pages.attend(query, *pages.write(key, value), mask, scaling) if pages else None
        if type(key) is paging.Gathered and position_bias is None:
            return key.pages.attend(query, key, value, mask, scaling)
        # A mask has causality in it, and a single query is the last one.
        causal = False
        if mask is None and query.shape[2] > 1 and not self.updates_cache:
            causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
        if position_bias is not None:
            mask = with_bias(mask, position_bias)
        return attend(query, key, value, mask, causal, scaling)


def with_bias(mask: Tensor | None, bias: Tensor) -> Tensor:
    if mask is None:
        return bias
    if mask.dtype == torch.bool:
        return torch.where(mask, bias, torch.finfo(bias.dtype).min)
    return bias + mask


class Table:
    """A view of transformers' table of attention functions, with ours for its own "sdpa"."""

    def __init__(self, table: Any) -> None:
        self.table, self.ours = table, dict[Any, Function]()
        for stock in table.values():
            if patches.is_from(stock, *HOMES) and not patches.is_wrapper(stock):
                with contextlib.suppress(patches.Patched):
                    self.ours[stock] = Function(stock)

    def __getitem__(self, name: str) -> Any:
        function = self.table[name]
        return self.ours.get(function, function)

    def get(self, name: str, default: Any = None) -> Any:
        function = self.table.get(name, default)
        return self.ours.get(function, function)

    def get_interface(self, name: str, default: Any) -> Any:
        function = self.table.get_interface(name, default)
        return self.ours.get(function, function)
