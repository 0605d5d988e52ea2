"""A model's cos and sin as `rotary_embedding` takes them, made ready once for all layers."""

from typing import Any

import torch
from infini.ops.torch.replacement import Declined
from torch import Tensor

# On `cos`, so as to live as long: copies of cos and sin, and the table and the rows made from them.
ATTRIBUTE = "_infini_rotation"


def table_and_positions(angles: Any, x: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """A hook may edit `angles` between two layers, so each compares their values."""
    cos, sin = angles
    batch, length, _ = x.shape
    for one in angles:
        # On a device, a comparison would wait for all the work before it.
        if type(one) is not Tensor or not one.is_cpu or one.dtype != x.dtype:
            raise Declined
        if one.shape not in ((1, length, size), (batch, length, size)):
            raise Declined
    known = vars(cos).get(ATTRIBUTE)
    if known is None or not (torch.equal(cos, known[0]) and torch.equal(sin, known[1])):
        known = vars(cos)[ATTRIBUTE] = cos.clone(), sin.clone(), *tabulate(cos, sin)
    return known[2], known[3].expand(batch, length)


def tabulate(cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    batch, length, size = cos.shape
    halves = cos.chunk(2, -1), sin.chunk(2, -1)
    # The kernel turns both halves of a head by one angle.
    if cos.shape != sin.shape or not all(torch.equal(*pair) for pair in halves):
        raise Declined
    table = torch.cat([first for first, _ in halves], -1).view(batch * length, size)
    return table, torch.arange(batch * length, device=cos.device).view(batch, length)
