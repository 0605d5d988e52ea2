"""Our kernel behind transformers' attention interface, in the place of its "sdpa"."""

from typing import Any

import torch
from infini import ops
from infini.ops.torch.memory import empty
from infini.ops.torch.replacement import REFUSALS, can_run, can_trace, supported_by
from torch import Tensor, nn

SUPPORTED = supported_by(["scaled_dot_product_attention"]) - {("cpu", torch.float64)}
# The options that transformers' function acts on and ours lacks. It ignores the others.
STOCK_OPTIONS = ("position_bias", "softcap", "cache")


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


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """Takes [batch, heads, length, size] and returns [batch, length, heads, size]."""
    may_use, use = (can_trace, trace) if torch.compiler.is_compiling() else (can_run, run)
    out = None
    if may_use(query, SUPPORTED) and query.ndim == 4 and not dropout and is_ordinary(options):
        # A mask has causality in it, and a single query is the last one.
        causal = False
        if attention_mask is None and query.shape[2] > 1:
            causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
        out = use(query, key, value, attention_mask, causal, scaling)
    if out is not None:
        return out, None
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    stock: tuple[Tensor, None] = sdpa_attention_forward(
        module, query, key, value, attention_mask, dropout, scaling, is_causal, **options
    )
    return stock


def is_ordinary(options: dict[str, Any]) -> bool:
    for name in STOCK_OPTIONS:
        if options.get(name) is not None:
            return False
    return not options.get("output_attentions")
