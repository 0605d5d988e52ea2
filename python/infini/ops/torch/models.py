"""Changing a whole model, and changing it back."""

from collections.abc import Iterator
from typing import TypeVar

from infini.ops.torch import children, classes, memory, padding, quantisation
from torch import nn

Model = TypeVar("Model", bound=nn.Module)


def accelerate(
    model: Model,
    *,
    quantization: str | None = None,
    activations: str = "float",
    skip_padding: bool = False,
    pack: bool = False,
) -> Model:
    """Moves the layers that it recognises onto our kernels, in place, and returns the model.

    They run when gradients are off. `report` tells what was done, and only `restore` undoes any.

    With `quantization`, such as "q8_0", weights are rounded to that format and their floats are
    released; `activations` is then as for a `PackedWeight`. With `skip_padding`, an encoder's
    layers compute only real tokens, and give zeros for the others. `pack` has no effect.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"accelerate: got {type(model).__name__}; expected a torch.nn.Module")
    if quantization is not None:
        quantisation.check(model, quantization, activations)
    elif activations != "float":
        raise ValueError(f"accelerate: activations is {activations!r}, which needs a quantization")
    memory.move_parameters(model)
    for module in children_first(model, set()):
        classes.replace(module)
    stacks = [one for one in model.modules() if skip_padding and isinstance(one, nn.ModuleList)]
    for layer in (layer for stack in stacks for layer in stack.children()):
        if padding.can_skip(layer, classes.stock_class(layer)):
            vars(layer)[padding.MARK] = True
            classes.replace(layer)
    if quantization is not None:
        quantisation.quantise_model(model, quantization, activations)
        memory.move_parameters(model, all_mapped=True)
    return model


def refresh(model: Model) -> Model:
    """Returns the model: it holds no copy of a weight that could need renewing."""
    return model


def restore(model: Model) -> Model:
    """Undoes `accelerate`, but for the rounding of quantised weights, and returns the model."""
    quantisation.restore_model(model)
    for module in model.modules():
        vars(module).pop(padding.MARK, None)
        classes.put_back(module)
    return model


def children_first(module: nn.Module, seen: set[int]) -> Iterator[nn.Module]:
    if id(module) not in seen:
        seen.add(id(module))
        for child in children.called_by(module):
            yield from children_first(child, seen)
        yield module
