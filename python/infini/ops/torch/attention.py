"""Our kernel behind transformers' attention interface, in the place of its "sdpa"."""

from typing import Any

import torch
from infini import ops
from infini.ops.torch import patches
from infini.ops.torch.memory import empty
from infini.ops.torch.replacement import REFUSALS, can_run, can_trace, supported_by
from torch import Tensor, nn

SUPPORTED = supported_by(["scaled_dot_product_attention"]) - {("cpu", torch.float64)}
# The attribute of the modules that we serve.
MARK = "_infini_attention"
# The options that transformers' function acts on and ours lacks. It ignores the others.
STOCK_OPTIONS = ("softcap", "cache")
STOCK_HELPERS = ("repeat_kv", "pack_gqa", "use_gqa_in_sdpa")


def run(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor | None:
    batch, heads, length, _ = q.shape
    out = empty(q, batch, length, heads, v.shape[3])
    try:
        ops.scaled_dot_product_attention(
            q, k, v, mask, 0.0, causal, scale, True, out.transpose(1, 2)
        )
    except REFUSALS:
        return None
    return out


def trace(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor | None:
    if (
        not all(x.dtype == q.dtype and x.shape[0] == q.shape[0] for x in (k, v))
        or k.shape[1] != v.shape[1]
    ):
        return None
    out: Tensor = torch.ops.infini.scaled_dot_product_attention(
        q, k, v, mask, 0.0, causal, scale, True
    )
    return out.transpose(1, 2).contiguous()


class Attention:
    """Takes the calls of marked modules, and hands the rest to `stock` as they came."""

    def __init__(self, stock: Any) -> None:
        self.stock = stock
        self.originals = patches.originals_in(stock, STOCK_HELPERS)

    def __call__(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(module, MARK, False) and patches.are_in_place(self.originals):
            out = attend(module, *args, **kwargs)
            if out is not None:
                return out, None
        return self.stock(module, *args, **kwargs)


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    position_bias: Tensor | None = None,
    **options: Any,
) -> Tensor | None:
    """Takes [batch, heads, length, size] and returns [batch, length, heads, size]."""
    may_use, use = (can_trace, trace) if torch.compiler.is_compiling() else (can_run, run)
    if dropout or position_bias is not None or not is_ordinary(options):
        return None
    if not may_use(query, SUPPORTED) or query.ndim != 4:
        return None
    for other in (key, value, attention_mask):
        if other is not None and type(other) is not Tensor:
            return None
    # A mask has causality in it, and a single query is the last one.
    causal = False
    if attention_mask is None and query.shape[2] > 1:
        causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
    return use(query, key, value, attention_mask, causal, scaling)


def is_ordinary(options: dict[str, Any]) -> bool:
    for name in STOCK_OPTIONS:
        if options.get(name) is not None:
            return False
    return not options.get("output_attentions")
