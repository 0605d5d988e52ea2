"""Packed copies of weights, each kept in its module."""

import functools
import weakref
from typing import Any

from infini import ops
from torch import Tensor, nn
from torch.optim.optimizer import Optimizer, register_optimizer_step_post_hook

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
        self.weight_id = 0
        self.source: Tensor | None = None
        self.packed: ops.PackedWeight | None = None

    def of(self, weight: Tensor, trans_b: bool) -> Tensor | ops.PackedWeight:
        """The weight itself, on a device that has no packed form."""
        if not weight.is_cpu:
            return weight
        self.weight_id = id(weight)
        packed, now = self.packed, stamp(weight)
        if packed is None or self.stamp != now:
            # While its memory is held, no other weight can come to have the same address.
            source = weight.detach()
            packed = ops.PackedWeight(source, trans_b)
            self.packed, self.source, self.stamp = packed, source, now
            watched_packs().add(self)
        return packed


@functools.cache
def watched_packs() -> weakref.WeakSet[Pack]:
    """Each is cleared by an optimizer's step on its weight: PyTorch does not count a fused one."""
    packs = weakref.WeakSet[Pack]()

    def clear_trained(optimizer: Optimizer, *_: object) -> None:
        trained = {id(weight) for group in optimizer.param_groups for weight in group["params"]}
        for pack in list(packs):
            if pack.weight_id in trained:
                pack.clear()

    register_optimizer_step_post_hook(clear_trained)
    return packs


def pack_in(module: nn.Module) -> Pack | None:
    return module.__dict__.get(ATTRIBUTE)


def clear_pack(module: nn.Module) -> None:
    if pack := pack_in(module):
        pack.clear()
