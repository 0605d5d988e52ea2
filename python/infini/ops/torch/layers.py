"""Replacements for single layers."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from infini import ops
from infini.ops.torch.memory import empty, empty_like
from infini.ops.torch.replacement import PLAIN_TENSORS, Declined, Replacement, parameter
from torch import Tensor, nn


def fits(weight: Tensor, x: Tensor) -> bool:
    return type(weight) in PLAIN_TENSORS and weight.dtype == x.dtype and weight.device == x.device


class Projection(Replacement):
    """A product with a weight, to which a block may add an activation."""

    is_transposed: ClassVar[bool]

    def trace(self, module: Any, x: Tensor) -> Tensor | None:
        weight, bias = module.weight, module.bias
        if not fits(weight, x) or weight.layout != torch.strided or weight.ndim != 2:
            return None
        if bias is not None and not fits(bias, x):
            return None
        out: Tensor = torch.ops.infini.linear(x, weight if self.is_transposed else weight.T, bias)
        return out


class Linear(Projection):
    description = "linear"
    operators = ("linear",)
    is_transposed = True

    def run(self, module: nn.Module, x: Tensor, activation: str | None = None) -> Tensor:
        weight = parameter(module, "weight")
        out = empty(x, *x.shape[:-1], weight.shape[0])
        ops.linear(x, weight, parameter(module, "bias"), activation, out)
        return out


class Conv1D(Projection):
    description = "gemm"
    operators = ("gemm", "linear")
    is_transposed = False

    def run(self, module: nn.Module, x: Tensor, activation: str | None = None) -> Tensor:
        weight = parameter(module, "weight")
        out = empty(x, *x.shape[:-1], weight.shape[1])
        ops.gemm(x, weight, parameter(module, "bias"), None, None, None, None, activation, out)
        return out


class Activation(Replacement):
    description = "activation"

    def __init__(self, operator: str, name_in: Callable[[Any], str]) -> None:
        """`name_in(module)` is the name by which a product knows it."""
        self.operators = (operator,)
        self.name_in = name_in
        super().__init__()

    def objection(self, module: Any) -> str | None:
        try:
            self.name_in(module)
        except Declined:
            return "its function is not PyTorch's"
        return None

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        out = x if module.__dict__.get("inplace") else empty_like(x)
        name = self.name_in(module)
        if name in ("gelu", "gelu_tanh"):
            ops.gelu(x, "none" if name == "gelu" else "tanh", out)
        else:
            getattr(ops, name)(x, out)
        return out


def activation(name: str) -> Activation:
    return Activation(name.removesuffix("_tanh"), lambda _: name)


def name_of_gelu(module: nn.GELU) -> str:
    return "gelu" if module.approximate == "none" else f"gelu_{module.approximate}"


def name_of_act(module: Any) -> str:
    """Some of transformers' activations only call their `act`, which can be set to anything."""
    act, gelu = module.act, torch._C._nn.gelu
    if act is gelu:
        return "gelu"
    tanh = gelu, (), {"approximate": "tanh"}
    if type(act) is functools.partial and (act.func, act.args, act.keywords) == tanh:
        return "gelu_tanh"
    raise Declined


class Norm(Replacement):
    def objection(self, module: Any) -> str | None:
        rank = len(getattr(module, "normalized_shape", [None]))
        return "it normalises over several dimensions" if rank != 1 else None


class LayerNorm(Norm):
    description = "layer_norm"
    operators = ("layer_norm",)

    def run(self, module: nn.LayerNorm, x: Tensor) -> Tensor:
        weight = parameter(module, "weight")
        if weight is None and x.shape[-1:] != module.normalized_shape:
            raise Declined
        out = empty(x, *x.shape)
        ops.layer_norm(x, weight, parameter(module, "bias"), module.eps, out)
        return out


class RmsNorm(Norm):
    description = "rms_norm"
    operators = ("rms_norm",)

    def __init__(self, epsilon_attribute: str, keeps_layout: bool = True) -> None:
        super().__init__()
        self.epsilon_attribute = epsilon_attribute
        self.keeps_layout = keeps_layout

    def objection(self, module: Any) -> str | None:
        return "it has no weight" if module.weight is None else super().objection(module)

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        weight, epsilon = parameter(module, "weight"), getattr(module, self.epsilon_attribute)
        # Versions of PyTorch disagree on the default for 16 bits; and mixed dtypes would promote.
        if epsilon is None and x.itemsize > 2:
            epsilon = torch.finfo(x.dtype).eps
        if epsilon is None or weight is None or weight.dtype != x.dtype:
            raise Declined
        out = empty_like(x) if self.keeps_layout else empty(x, *x.shape)
        ops.rms_norm(x, weight, epsilon, out)
        return out
