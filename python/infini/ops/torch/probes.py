"""Tells what a layer computes by running its stock code, on a twin with small random weights."""

import contextlib
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import torch
from infini.ops.torch.layers import Activation, Convolution, Experts, Norm, Projection, fusable
from infini.ops.torch.replacement import Replacement, replacement_of, settings_of
from torch import Tensor, nn
from torch.nn import functional

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": lambda x: x * torch.special.ndtr(x),
    "gelu_tanh": lambda x: x * (1.5957691216 * (x + 0.044715 * x**3)).sigmoid(),
    "quick_gelu": lambda x: x * (1.702 * x).sigmoid(),
    "relu": lambda x: x.clamp(min=0),
    "silu": lambda x: x * x.sigmoid(),
}
# Small inputs show an epsilon, and large ones a clamp.
SCALES = (1e-7, 1e-5, 1e-3, 1e-1, 1, 10, 1e3, 1e5)


def probing() -> contextlib.ExitStack:
    """Whatever the caller's modes. Code that fails on a probe is just not what was looked for."""
    # Since Python 3.12, a generator that swallows an exception leaves a cycle that holds the model.
    modes = contextlib.ExitStack()
    modes.enter_context(torch.no_grad())
    modes.enter_context(torch.device("cpu"))
    modes.enter_context(torch.autocast("cpu", enabled=False))
    modes.enter_context(contextlib.suppress(Exception))
    return modes


def noise(*shape: int) -> Tensor:
    generator = torch.Generator().manual_seed(hash(shape) % 2**32)
    return torch.randn(shape, generator=generator, dtype=torch.float32)


def rows(width: int) -> Tensor:
    return (noise(len(SCALES), width) + 0.5) * torch.tensor(SCALES, dtype=torch.float32)[:, None]


def agree(result: Tensor, expected: Tensor, tolerance: float = 1e-5) -> bool:
    """Each row is held to its own size."""
    if type(result) is not Tensor or (result.shape, result.dtype) != (
        expected.shape,
        expected.dtype,
    ):
        return False
    return bool(((result - expected).norm(dim=-1) <= tolerance * expected.norm(dim=-1)).all())


def twin_of(
    module: nn.Module, stock: Any, weights: dict[str, Tensor], sizes: dict[int, int] | None = None
) -> Any:
    """It has no hooks. Where its weights are smaller, so are the settings that give their sizes."""
    twin = stock.__new__(stock)
    nn.Module.__init__(twin)
    for name, value in settings_of(module).items():
        vars(twin)[name] = (sizes or {}).get(value, value) if type(value) is int else value
    twin._parameters.update({name: weights.get(name) for name in module._parameters})
    twin.training = False
    return twin


def recognise_layer(module: nn.Module, stock: Any) -> Replacement | None:
    if stock.forward is nn.Linear.forward:
        return Projection(is_transposed=True)
    for rank, cls in enumerate((nn.Conv1d, nn.Conv2d, nn.Conv3d), 1):
        if (stock.forward, getattr(stock, "_conv_forward", None)) == (
            cls.forward,
            cls._conv_forward,
        ):
            return Convolution(rank)
    ranks = {name: one.ndim for name, one in module.named_parameters(recurse=False)}
    ranks.pop("bias", None)
    probes = {
        (): [as_activation, as_norm],
        (("weight", 1),): [as_norm],
        (("weight", 2),): [as_projection],
        (("down_proj", 3), ("gate_up_proj", 3)): [as_experts],
    }
    for probe in probes.get(tuple(sorted(ranks.items())), []):
        with probing():
            if (probe is as_experts or not module._modules) and (found := probe(module, stock)):
                return found
    return None


def as_activation(module: nn.Module, stock: Any) -> Replacement | None:
    x = rows(64)
    given = x.clone()
    out = twin_of(module, stock, {}).forward(given)
    names = [name for name, function in ACTIVATIONS.items() if agree(out, function(x))]
    return Activation(names[0], in_place=out is given) if names else None


def as_projection(module: Any, stock: Any) -> Replacement | None:
    sizes = dict(zip(module.weight.shape, (6, 10), strict=True))
    weight = noise(*(sizes[size] for size in module.weight.shape))
    for is_transposed, matrix in ((True, weight), (False, weight.T)):
        bias = None if module.bias is None else noise(len(matrix))
        twin = twin_of(module, stock, {"weight": weight, "bias": bias}, sizes)  # type: ignore[dict-item]
        x = rows(matrix.shape[1]).view(2, 4, -1)
        with probing():
            if agree(twin.forward(x), functional.linear(x, matrix, bias)):
                return Projection(is_transposed)
    return None


def as_norm(module: Any, stock: Any) -> Replacement | None:
    weights = dict(module.named_parameters(recurse=False))
    (width,) = weights["weight"].shape if weights else module.normalized_shape
    weights = {name: noise(2, width)[index] for index, name in enumerate(weights)}
    twin, x = twin_of(module, stock, weights), rows(width)
    # Some normalise over another axis where the rank allows it.
    views = x, x.view(2, 4, -1).transpose(0, 1), x.view(2, 2, 2, -1)
    results = [twin.forward(view.clone()) for view in views]
    narrow = twin_of(module, stock, {name: one.bfloat16() for name, one in weights.items()})
    if narrow.forward(x.bfloat16()).dtype != torch.bfloat16:
        return None

    def norm(x: Tensor, name: str, epsilon: float | None, offset: int) -> Any:
        x = x - x.mean(-1, keepdim=True) if name == "layer_norm" else x
        square = x.square().mean(-1, keepdim=True)
        x = x / (square + (torch.finfo(x.dtype).eps if epsilon is None else epsilon)).sqrt()
        return x * (weights.get("weight", 1) + offset) + weights.get("bias", 0)

    names = ["layer_norm", "rms_norm"] if list(weights) == ["weight"] else ["layer_norm"]
    numbers = *settings_of(module).values(), *inspect.unwrap(stock.forward).__code__.co_consts
    epsilons = [*(number for number in numbers if type(number) is float), None]
    for name, epsilon, offset in itertools.product(names, epsilons, (0, 1)):
        pairs = zip(views, results, strict=True)
        if all(agree(result, norm(view, name, epsilon, offset)) for view, result in pairs):
            return Norm(name, width, epsilon, offset, not results[1].is_contiguous())
    return None


def as_experts(module: Any, stock: Any) -> Replacement | None:
    ((name, child),) = module.named_children()
    activation = fusable(replacement_of(child))
    count, width, inner = module.down_proj.shape
    if not activation or module.gate_up_proj.shape != (count, 2 * inner, width):
        return None
    sizes = {count: 4, width: 16, inner: 8}
    count, width, inner = sizes[count], sizes[width], sizes[inner]
    gate_up, down = noise(count, 2 * inner, width), noise(count, width, inner)
    twin = twin_of(module, stock, {"gate_up_proj": gate_up, "down_proj": down}, sizes)
    function = vars(twin)[name] = ACTIVATIONS[activation]
    x = rows(width)
    weights, chosen = noise(len(x), count).topk(2)
    gate, up = (gate_up[chosen] @ x[:, None, :, None]).chunk(2, -2)
    expected = ((down[chosen] @ (function(gate) * up))[..., 0] * weights[..., None]).sum(1)
    return Experts(activation) if agree(twin.forward(x, chosen, weights), expected) else None
