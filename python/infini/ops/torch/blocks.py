"""Replacements for MLP blocks, which fuse an activation into the product before it."""

import itertools
from typing import Any

from infini import ops
from infini.ops.torch import patches
from infini.ops.torch.layers import Activation, Norm, Projection
from infini.ops.torch.replacement import (
    REPLACEMENT_OF,
    Declined,
    Replacement,
    is_watched,
    replacement_of_part,
    shortcut_for,
)
from torch import Tensor, nn


def child(module: nn.Module, name: str) -> Any:
    """`getattr`, several times faster. A plain function may have taken the child's place."""
    part = module._modules.get(name)
    return getattr(module, name, None) if part is None else part


def call(module: Any, x: Tensor, **options: Any) -> Any:
    """`module(x, **options)`, without repeating the checks that its parent has just made."""
    replacement = shortcut_for(module)
    if replacement and type(x) is Tensor:
        try:
            return replacement.run(module, x, **options)
        except replacement.refusals:
            pass
    return module(x, **options)


def project(layer: nn.Module, x: Tensor, activation: nn.Module | None = None) -> Tensor:
    name = None
    if activation is not None:
        name = replacement_of_part(activation, Activation).name_in(activation)
    out: Tensor = replacement_of_part(layer, Projection).run(layer, x, name)
    return out


def normalise(layer: nn.Module, x: Tensor) -> Tensor:
    out: Tensor = replacement_of_part(layer, Norm).run(layer, x)
    return out


def skip_dropout(layer: nn.Module) -> None:
    if type(layer) is not nn.Dropout or (layer.training and layer.p > 0) or is_watched(layer):
        raise Declined
    if patches.patch_to(nn.Dropout):
        raise Declined


class Block(Replacement):
    operators: tuple[str, ...] = ("linear",)

    def __init__(self, *names: str) -> None:
        super().__init__()
        self.names = names

    def parts(self, module: Any) -> list[Any]:
        return [child(module, name) for name in self.names]


class Chain(Block):
    """Applies its parts in order: products, each with or without an activation, and dropouts."""

    description = "fused MLP"

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        parts = self.parts(module)
        while parts:
            part = parts.pop(0)
            if type(part) is nn.Dropout:
                skip_dropout(part)
            elif parts and is_activation(parts[0]):
                x = project(part, x, parts.pop(0))
            else:
                x = project(part, x)
        return x


def is_activation(module: nn.Module) -> bool:
    return isinstance(REPLACEMENT_OF.get(type(module)), Activation)


def is_projection(module: nn.Module) -> bool:
    return isinstance(REPLACEMENT_OF.get(type(module)), Projection)


class Sequential(Chain):
    def parts(self, module: Any) -> list[Any]:
        return list(module._modules.values())

    def objection(self, module: Any) -> str | None:
        parts = self.parts(module)
        fused = sum(is_projection(a) and is_activation(b) for a, b in itertools.pairwise(parts))
        plain = sum(is_projection(part) or type(part) is nn.Dropout for part in parts)
        return None if fused and fused + plain == len(parts) else "it is not an MLP"


class Gated(Block):
    """down(activation(gate(x)) * up(x))"""

    description = "fused gated MLP"
    operators = ("linear", "mul")

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        gate, activation, up, down = self.parts(module)
        hidden = project(gate, x, activation)
        ops.mul(hidden, project(up, x), hidden)
        return project(down, hidden)


class AddAndNorm(Block):
    """norm(dropout(dense(x)) + residual), as BERT ends each half of a layer."""

    description = "linear, add and norm"
    operators = ("add", "linear")

    def run(self, module: nn.Module, x: Tensor, residual: Tensor) -> Tensor:
        dense, dropout, norm = self.parts(module)
        skip_dropout(dropout)
        out = project(dense, x)
        if type(residual) is not Tensor:
            raise Declined
        ops.add(out, residual, out)
        return normalise(norm, out)
