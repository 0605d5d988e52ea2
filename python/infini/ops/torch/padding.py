"""Runs an encoder's layers on the real tokens alone, packed end to end as one sequence."""

import inspect
from typing import Any

import torch
from infini.ops.torch import patches
from infini.ops.torch.lazy import Lazy
from infini.ops.torch.probes import agree, noise, probing
from infini.ops.torch.replacement import Declined, Replacement, replacement_of
from torch import Tensor, nn

# The attribute of the layers that skip padding.
MARK = "_infini_skips_padding"
# Besides the hidden states and the mask, these are the tensors that we know how to pack.
POSITIONS = ("position_ids", "cache_position")


class Sequences(Lazy):
    """The mask that keeps each token to its own sequence."""

    starts: Tensor
    longest: int
    was_needed = False

    def __new__(cls, lengths: Tensor, dtype: torch.dtype) -> "Sequences":
        starts = nn.functional.pad(lengths.cumsum(0), (1, 0))
        total = int(starts[-1])
        self = cls._make_wrapper_subclass(
            cls, (1, 1, total, total), dtype=dtype, device=starts.device
        )
        self.starts, self.longest = starts, int(lengths.max())
        return self

    def value(self) -> Tensor:
        self.was_needed = True
        owners = torch.repeat_interleave(self.starts.diff())
        return as_mask((owners == owners[:, None])[None, None], self.dtype)


def as_mask(keep: Tensor, dtype: torch.dtype) -> Tensor:
    return keep if dtype == torch.bool else (~keep).to(dtype) * torch.finfo(dtype).min


def real_tokens(x: Any, mask: Any) -> Tensor | None:
    """[batch, length], if the mask hides some tokens from every query and does nothing else."""
    if type(x) is not Tensor or type(mask) is not Tensor or x.ndim != 3 or not x.is_cpu:
        return None
    batch, length, _ = x.shape
    if mask.shape not in ((batch, 1, 1, length), (batch, 1, length, length)) or not x.numel():
        return None
    if mask.dtype != torch.bool and not mask.is_floating_point():
        return None
    keep = mask[:, :, :1] if mask.dtype == torch.bool else mask[:, :, :1] == 0
    is_padding = torch.equal(mask, as_mask(keep, mask.dtype).expand_as(mask))
    return keep[:, 0, 0] if is_padding and keep.any() and not keep.all() else None


class Unpadded(Replacement):
    operators = ("flash_attn_varlen_func",)
    refusals = (Declined,)

    def __init__(self, stock: Any, inner: Replacement | None) -> None:
        super().__init__()
        self.stock, self.inner = stock, inner
        self.originals = patches.call_of(stock)

    def describe(self, module: Any) -> str:
        return "real tokens only"

    def compute(self, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if self.inner and self.inner.holds_for(module):
            try:
                return self.inner.run(module, *args, **kwargs)
            except Declined:
                pass
        return self.stock.forward(module, *args, **kwargs)

    def run(self, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        options = {**dict(zip(("hidden_states", "attention_mask"), args, strict=False)), **kwargs}
        x, mask = options.pop("hidden_states", None), options.pop("attention_mask", None)
        others = (*args[2:], *(value for name, value in options.items() if name not in POSITIONS))
        # Anything else might be a cache, or go by position.
        is_plain = all(one is None or type(one) is bool for one in others)
        wants_weights = options.get("output_attentions") or any(one is True for one in args[2:])
        keep = (
            real_tokens(x, mask) if is_plain and not wants_weights and not module.training else None
        )
        if keep is None:
            return self.compute(module, *args, **kwargs)
        return self.run_packed(
            module, x, keep, Sequences(keep.sum(1), mask.dtype), args[2:], options
        )

    def run_packed(
        self, module: nn.Module, x: Tensor, keep: Tensor, mask: Sequences, args: Any, options: Any
    ) -> Any:
        rows = keep.flatten().nonzero()[:, 0]
        for name in POSITIONS:
            if options.get(name) is not None:
                packed = options[name].expand(keep.shape)[keep]
                options[name] = packed if options[name].ndim == 1 else packed[None]
        result = self.compute(
            module, x.flatten(0, 1).index_select(0, rows)[None], mask, *args, **options
        )
        packed = result[0] if type(result) is tuple else result
        out = packed.new_zeros(keep.numel(), packed.shape[2]).index_copy_(0, rows, packed[0])
        out = out.unflatten(0, keep.shape)
        return (out, *result[1:]) if type(result) is tuple else out


def can_skip(layer: Any, stock: Any) -> bool:
    """Whether the layer, on a probe, mixes tokens only by attention and ignores where they are."""
    parameters = list(inspect.signature(stock.forward).parameters.values())[1:]
    if [one.name for one in parameters[1:2]] != ["attention_mask"] or layer.training:
        return False
    with probing():
        norm = next(
            one
            for one in layer.modules()
            if "norm" in getattr(replacement_of(one), "description", "")
        )
        x = noise(2, 9, *norm.weight.shape).to(norm.weight.dtype)
        keep = torch.tensor([[1, 1, 1, 1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0, 1, 1, 0]]).bool()
        rest = [
            None
            for one in parameters[2:]
            if one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD
        ]
        expected = stock.forward(
            layer, x, as_mask(keep[:, None, None].expand(2, 1, 9, 9), x.dtype), *rest
        )
        # It would reach the second sequence through any leak.
        x[0] = torch.nan
        mask = Sequences(keep.sum(1), x.dtype)
        result = Unpadded(stock, None).run_packed(layer, x, keep, mask, rest, {})
        if type(result) is tuple:
            if any(one is not None for one in result[1:]):
                return False
            result, expected = result[0], expected[0]
        return not mask.was_needed and agree(result[1, keep[1]], expected[1, keep[1]], 3e-2)
    return False
