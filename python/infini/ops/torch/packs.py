"""Packed copies of weights, each kept in its module."""

from typing import Any

from infini import ops
from torch import Tensor, nn

ATTRIBUTE = "_infini_pack"


def stamp(weight: Tensor) -> object:
    """It changes with every write that PyTorch counts."""
    version = None if weight.is_inference() else weight._version
    return weight.data_ptr(), weight.shape, weight.stride(), weight.dtype, version


class Pack:
    """Follows a weight as far as that can be done. Copies and pickles of it start empty."""

    def __init__(self) -> None:
        self.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pack, ()

    def clear(self) -> None:
        self.stamp: object = None
        self.source: Tensor | None = None
        self.packed: ops.PackedWeight | None = None

    def of(self, weight: Tensor, trans_b: bool) -> Tensor | ops.PackedWeight:
        """The weight itself, on a device that has no packed form."""
        if not weight.is_cpu:
            return weight
        packed, now = self.packed, stamp(weight)
        if packed is None or self.stamp != now:
            # While its memory is held, no other weight can come to have the same address.
            source = weight.detach()
            packed = ops.PackedWeight(source, trans_b)
            self.packed, self.source, self.stamp = packed, source, now
        return packed


def pack_in(module: nn.Module) -> Pack | None:
    return module.__dict__.get(ATTRIBUTE)


def clear_pack(module: nn.Module) -> None:
    if pack := pack_in(module):
        pack.clear()
