"""Changing a whole model, and changing it back."""

from collections.abc import Iterator
from typing import TypeVar

from infini.ops.torch import attention_setting, memory, patches
from infini.ops.torch.classes import accelerated_class
from infini.ops.torch.recognition import recognise
from infini.ops.torch.replacement import PLAIN_TENSORS, REPLACEMENT_OF
from torch import nn

Model = TypeVar("Model", bound=nn.Module)


def accelerate(model: Model, *, pack: bool = False) -> Model:
    """Moves the layers that it recognises onto our kernels, in place, and returns the model.

    They run when gradients are off, and read the live weights, with or without `pack`. `report`
    tells what was done.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"accelerate: got {type(model).__name__}; expected a torch.nn.Module")
    memory.align_parameters(model)
    attention_setting.register()
    for module in children_first(model, set()):
        attention_setting.mark(module)
        if type(module) not in REPLACEMENT_OF and not objection(module):
            stock: type = type(module)
            module.__class__ = accelerated_class(stock)
    return model


def refresh(model: Model) -> Model:
    """Returns the model: it holds no copy of a weight that could need renewing."""
    return model


def restore(model: Model) -> Model:
    """Undoes `accelerate`, and returns the model."""
    for module in model.modules():
        attention_setting.unmark(module)
        if type(module) in REPLACEMENT_OF:
            module.__class__ = type(module).__bases__[0]
    return model


def children_first(module: nn.Module, seen: set[int]) -> Iterator[nn.Module]:
    if id(module) not in seen:
        seen.add(id(module))
        for child in module.children():
            yield from children_first(child, seen)
        yield module


def objection(module: nn.Module) -> str | None:
    """Why a stock module is left alone, once its children have been dealt with."""
    cls: type = type(module)
    replacement = recognise(cls)
    if replacement is None:
        for base in cls.__mro__[1:]:
            if recognise(base):
                return f"it is a subclass of {base.__name__}"
        return "it is not a kind that we replace"
    if not replacement.supported:
        return f"this build lacks {' or '.join(replacement.operators)}"
    if module._forward_hooks or module._forward_pre_hooks:
        return "it has a hook"
    if "forward" in vars(module):
        return "its forward has been replaced"
    if patch := patches.patch_to(cls):
        return patch
    for name, value in module.named_parameters(recurse=False):
        if type(value) not in PLAIN_TENSORS or not value.is_floating_point():
            return f"its {name} is not a plain floating-point tensor"
    if reason := replacement.objection(module):
        return reason
    for part in replacement.parts(module):
        if type(part) not in REPLACEMENT_OF and type(part) is not nn.Dropout:
            return "one of its parts is left alone"
    return None
