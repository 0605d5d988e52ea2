"""The angles of a rotary embedding, made ready once for all layers."""

from typing import Any

import torch
from infini.ops.torch.replacement import Declined, Replacement, is_watched
from torch import Tensor


class Rotation(tuple[Tensor, ...]):
    """The model's (cos, sin), which also holds them as `rotary_embedding` takes them."""

    table: Tensor | None = None
    positions: Tensor


class RotaryTable(Replacement):
    """Its stock `forward` still makes the angles, so that every kind of scaling is kept."""

    description = "rotary table"
    operators = ("rotary_embedding",)
    refusals = (Declined,)

    def run(self, module: Any, x: Tensor, *args: Any, **kwargs: Any) -> Rotation:
        if is_watched(module):
            raise Declined
        stock: Any = type(module).__bases__[0]
        rotation = Rotation(stock.forward(module, x, *args, **kwargs))
        cos, sin = rotation
        if cos.ndim == x.ndim == 3 and cos.shape[0] in (1, len(x)) and cos.shape[1] == x.shape[1]:
            batch, length, size = cos.shape
            # Each has its first half twice.
            halves = cos[..., : size // 2], sin[..., : size // 2]
            rotation.table = torch.cat(halves, -1).view(batch * length, size)
            rows = torch.arange(batch * length, device=cos.device)
            rotation.positions = rows.view(batch, length).expand(x.shape[:2])
        return rotation
