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
    """Makes the layers that it recognises run on InfiniOps kernels, in place. Returns the model.

    The kernels are used only while gradients are off. `report` lists what was replaced. Calling
    this again does not undo earlier options; `restore` does.

    quantization: A format, such as "q8_0", to round the weights to. The originals are freed.
    activations: With `quantization`, "float" or "int8", as for a `PackedWeight`.
    skip_padding: An encoder's layers skip padding tokens, and output zeros for them.
    pack: Has no effect.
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
    """Does nothing and returns the model: kernels read the live weights, so none goes stale."""
    return model


def restore(model: Model) -> Model:
    """Undoes `accelerate` and returns the model. Quantised weights keep their rounded values."""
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
