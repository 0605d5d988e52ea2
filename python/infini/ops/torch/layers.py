"""Replacements for single layers."""

from typing import Any

import torch
from infini import ops
from infini.ops.torch import sharding
from infini.ops.torch.memory import empty, empty_like
from infini.ops.torch.quantised import Quantised
from infini.ops.torch.replacement import (
    PLAIN_TENSORS,
    Declined,
    Left,
    Replacement,
    can_run,
    can_trace,
    shortcut_for,
)
from torch import Tensor, nn


def parameter(module: nn.Module, name: str, x: Tensor) -> Any:
    """As an operator takes it, to go with `x`. Several times faster than `module.weight`."""
    value: Any = module._parameters.get(name)
    if type(value) in PLAIN_TENSORS and value.dtype == x.dtype:
        return value
    if type(value) is Quantised and value.dtype == x.dtype and value.is_whole:
        return value.key.matrix.pack
    # Pruning moves a weight out of that table.
    if value is None and (name in module._parameters or not hasattr(module, name)):
        return None
    raise Declined


def fits(weight: Tensor, x: Tensor) -> bool:
    return type(weight) in PLAIN_TENSORS and weight.dtype == x.dtype and weight.device == x.device


def formats_in(module: Any) -> str:
    weights = (one for one in module._parameters.values() if type(one) is Quantised)
    return "".join({f", {one.key.matrix}": None for one in weights})


class Projection(Replacement):
    """A product with a weight, to which a block may add an activation."""

    operators = ("gemm", "linear")

    def __init__(self, is_transposed: bool) -> None:
        super().__init__()
        self.is_transposed = is_transposed

    def describe(self, module: Any) -> str:
        return ("linear" if self.is_transposed else "gemm") + formats_in(module)

    def apply(self, x: Tensor, weight: Any, bias: Any, activation: str | None, out: Tensor) -> None:
        if self.is_transposed:
            ops.linear(x, weight, bias, activation, out)
        else:
            ops.gemm(x, weight, bias, None, None, None, None, activation, out)

    def run(self, module: nn.Module, x: Tensor) -> Any:
        if not can_run(x, self.supported):
            if self.is_transposed and sharding.is_sharded(x):
                return sharding.linear(x, module.weight, module.bias)
            raise Declined
        weight, bias = parameter(module, "weight", x), parameter(module, "bias", x)
        out = empty(x, *x.shape[:-1], weight.shape[0 if self.is_transposed else 1])
        self.apply(x, weight, bias, None, out)
        return out

    def trace(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or not can_trace(args[0], self.supported):
            return None
        x, weight, bias = args[0], module.weight, module.bias
        if not fits(weight, x) or weight.layout != torch.strided or weight.ndim != 2:
            return None
        if bias is not None and not fits(bias, x):
            return None
        return torch.ops.infini.linear(x, weight if self.is_transposed else weight.T, bias)


class Activation(Replacement):
    operators = ("gelu", "mul", "relu", "sigmoid", "silu")

    def __init__(self, name: str, in_place: bool = False) -> None:
        """But for "quick_gelu", `name` is that by which a product knows it."""
        super().__init__()
        self.description, self.in_place = name, in_place

    def apply(self, x: Tensor, out: Tensor) -> None:
        name = self.description
        if name == "quick_gelu":
            ops.sigmoid(gate := x * 1.702, gate)
            ops.mul(x, gate, out)
        elif name.startswith("gelu"):
            ops.gelu(x, "none" if name == "gelu" else "tanh", out)
        else:
            getattr(ops, name)(x, out)

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        if not can_run(x, self.supported):
            raise Declined
        self.apply(x, out := x if self.in_place else empty_like(x))
        return out


def fusable(replacement: Any) -> str | None:
    """An activation's name, if products have it."""
    is_known = type(replacement) is Activation and replacement.description != "quick_gelu"
    return replacement.description if is_known else None


class Norm(Replacement):
    operators = ("layer_norm", "rms_norm")

    def __init__(
        self, name: str, width: int, epsilon: float | None, offset: int, keeps_layout: bool
    ) -> None:
        """`offset` is added to the weight, as in Gemma."""
        super().__init__()
        self.description, self.width, self.epsilon = name, (width,), epsilon
        self.offset, self.keeps_layout = offset, keeps_layout
        if epsilon is None:  # Versions of PyTorch disagree on the default for 16 bits.
            self.supported = frozenset(one for one in self.supported if one[1].itemsize > 2)

    def apply(self, x: Tensor, weight: Any, bias: Any, out: Tensor) -> None:
        epsilon = torch.finfo(x.dtype).eps if self.epsilon is None else self.epsilon
        if self.offset:
            weight = (weight.float() if x.itemsize == 2 else weight) + self.offset
        if self.description == "rms_norm":
            ops.rms_norm(x, weight, epsilon, out)
        else:
            ops.layer_norm(x, weight, bias, epsilon, out)

    def run(self, module: nn.Module, x: Tensor) -> Tensor:
        if not can_run(x, self.supported) or x.shape[-1:] != self.width:
            raise Declined
        bias = parameter(module, "bias", x) if self.description == "layer_norm" else None
        out = empty_like(x) if self.keeps_layout else empty(x, *x.shape)
        self.apply(x, parameter(module, "weight", x), bias, out)
        return out


class Convolution(Replacement):
    def __init__(self, rank: int) -> None:
        self.description = f"conv{rank}d"
        self.operators = (self.description,)
        super().__init__()

    def why_unsupported(self, module: Any, weight: Tensor) -> str | None:
        if module.padding_mode != "zeros":
            return "it pads with other than zeros"
        if not weight.is_contiguous():
            return "its weight is channels-last"
        # With few channels to a group, unfolding an image costs more than oneDNN's direct sums.
        is_thin = weight.ndim > 3 and weight.shape[1] < 128 and module.kernel_size != module.stride
        is_slower = is_thin and weight.is_cpu and weight.dtype == torch.float32
        return "PyTorch is faster with so few channels" if is_slower else None

    def describe(self, module: Any) -> str:
        if reason := self.why_unsupported(module, module.weight):
            raise Left(reason)
        return self.description

    def run(self, module: Any, x: Tensor) -> Tensor:
        if not can_run(x, self.supported):
            raise Declined
        weight, padding = parameter(module, "weight", x), module.padding
        # PyTorch's result follows a channels-last image.
        is_plain = x.ndim == weight.ndim and (x.ndim == 3 or x.is_contiguous())
        if not is_plain or self.why_unsupported(module, weight):
            raise Declined
        sizes = x.shape[2:]
        if padding != "same":
            pads = [0] * len(sizes) if padding == "valid" else padding
            axes = zip(sizes, pads, weight.shape[2:], module.dilation, module.stride, strict=True)
            sizes = [max((n + 2 * p - d * (k - 1) - 1) // s + 1, 0) for n, p, k, d, s in axes]  # type: ignore[assignment]
        out = empty(x, len(x), len(weight), *sizes)
        options = module.stride, padding, module.dilation, module.groups
        getattr(ops, self.description)(x, weight, parameter(module, "bias", x), *options, out)
        return out


class Experts(Replacement):
    """Gated MLPs in two stacks, as transformers has them from version 5."""

    operators = ("fused_moe",)

    def __init__(self, activation: str) -> None:
        super().__init__()
        self.activation = activation
        self.supported -= {("cpu", torch.float64)}

    def why_unsupported(self, module: nn.Module) -> str | None:
        if not uses_stock_experts(module):
            return "it is set to another implementation of experts"
        if any(fusable(shortcut_for(one)) != self.activation for one in module.children()):
            return "its activation is hooked or replaced"
        return None

    def describe(self, module: Any) -> str:
        if reason := self.why_unsupported(module):
            raise Left(reason)
        return f"fused_moe{formats_in(module)}"

    def run(self, module: Any, x: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
        if not can_run(x, self.supported) or self.why_unsupported(module):
            raise Declined
        stacks = parameter(module, "gate_up_proj", x), parameter(module, "down_proj", x)
        out = empty(x, *x.shape)
        ops.fused_moe(x, *stacks, top_k_weights, top_k_index, self.activation, out)
        return out


def uses_stock_experts(module: nn.Module) -> bool:
    name = getattr(vars(module).get("config"), "_experts_implementation", None)
    return name in (None, "auto", "eager", "batched_mm", "grouped_mm")
