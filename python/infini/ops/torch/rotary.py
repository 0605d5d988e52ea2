"""`rotary_embedding` in the place of a model's function that rotates queries and keys."""

import functools
from typing import Any

import torch
from infini import ops
from infini.ops.torch import patches
from infini.ops.torch.probes import agree, noise, probing
from infini.ops.torch.replacement import REFUSALS, Declined, supported_by
from torch import Tensor

# On `cos`, so as to live as long: copies of cos and sin, and the table and the rows made from them.
ATTRIBUTE = "_infini_rotation"


def table_and_positions(cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    """Made once for all layers. A hook may edit the angles between two, so each compares them."""
    known = vars(cos).get(ATTRIBUTE)
    if known is None or not (torch.equal(cos, known[0]) and torch.equal(sin, known[1])):
        batch, length, size = cos.shape
        halves = cos.chunk(2, -1), sin.chunk(2, -1)
        # The kernel turns both elements of a pair by one angle.
        if cos.shape != sin.shape or not all(torch.equal(*pair) for pair in halves):
            raise Declined
        table = torch.cat([first for first, _ in halves], -1).view(batch * length, size)
        positions = torch.arange(batch * length, device=cos.device).view(batch, length)
        known = vars(cos)[ATTRIBUTE] = cos.clone(), sin.clone(), table, positions
    return known[2:]


def angles_for(
    cos: Any, sin: Any, x: Tensor, batch: int, length: int, size: int
) -> tuple[Tensor, Tensor]:
    """From [batch or 1, length, up to size], to a table and its rows."""
    for one in (cos, sin):
        # On a device, a comparison of angles would wait for all the work before it.
        if type(one) is not Tensor or not one.is_cpu or one.dtype != x.dtype:
            raise Declined
    table, positions = table_and_positions(cos, sin)
    if positions.shape != (batch, length):
        if positions.shape != (1, length):
            raise Declined
        positions = positions.expand(batch, length)
    if table.shape[1] > size:
        raise Declined
    return table, positions


def rotate(is_neox: bool, q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
    """`q` and `k` are [batch, heads, length, size]."""
    if type(q) is not Tensor or type(k) is not Tensor:
        raise Declined
    batch, _, length, size = q.shape
    table, positions = angles_for(cos, sin, q, batch, length, size)
    q, k = q.clone(), k.clone()
    ops.rotary_embedding(positions, q.transpose(1, 2), k.transpose(1, 2), table, size, is_neox)
    return q, k


class Rotation:
    def __init__(self, stock: Any, is_neox: bool) -> None:
        self.stock, self.is_neox = stock, is_neox
        self.originals = patches.originals_in(stock)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_compiling() and patches.are_in_place(self.originals):
            try:
                return rotate(self.is_neox, *args, **kwargs)
            except REFUSALS:
                pass
        return self.stock(*args, **kwargs)


def recognise(home: Any, name: str) -> Rotation | None:
    if supported_by("rotary_embedding") and patches.is_original(home, name):
        with probing():
            stock = getattr(home, name)
            patches.originals_in(stock)
            return proved(stock)
    return None


@functools.cache
def proved(stock: Any) -> Rotation | None:
    """On whole heads, and on a part of each if the function takes that."""

    def holds(is_neox: bool, rotated: int) -> bool:
        angles = noise(2, 5, rotated // 2).repeat(1, 1, 2)
        args = noise(2, 4, 5, 8), noise(2, 2, 5, 8), angles.cos(), angles.sin()
        try:
            expected = stock(*args)
        except RuntimeError:
            return rotated < 8
        return len(expected) == 2 and all(map(agree, rotate(is_neox, *args), expected))

    kinds = [is_neox for is_neox in (True, False) if holds(is_neox, 8) and holds(is_neox, 4)]
    return Rotation(stock, kinds[0]) if kinds else None
