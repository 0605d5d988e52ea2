"""The class that an accelerated module has: its stock class with another `forward`.

Parameters, buffers, children and hooks stay where they are, which is why saving, loading, tying
and moving need nothing from us.
"""

import contextlib
import functools
import inspect
from types import FunctionType, MethodType
from typing import Any

import torch
from infini.ops.torch import patches, replacement
from infini.ops.torch.recognition import recognise
from infini.ops.torch.replacement import ATTRIBUTE, FORWARD_OF, Left, is_own_forward
from torch import nn


def stock_class(module: nn.Module) -> Any:
    cls = type(module)
    return cls.__bases__[0] if cls in FORWARD_OF else cls


def replace(module: nn.Module) -> None:
    """Its children come first."""
    put_back(module)
    with contextlib.suppress(Left):
        vars(module)[ATTRIBUTE] = recognise(module, type(module))
        set_class(module, subclass(stock_class(module)))


def put_back(module: nn.Module) -> None:
    vars(module).pop(ATTRIBUTE, None)
    if type(module) in FORWARD_OF:
        set_class(module, stock_class(module))


def set_class(module: nn.Module, cls: type) -> None:
    cells = cells_with_forward(module)
    if is_own_forward(module, vars(module).get("forward")):
        del module.forward
    module.__class__ = cls
    for cell in cells:
        cell.cell_contents = MethodType(type(module).forward, module)


def cells_with_forward(module: nn.Module) -> list[Any]:
    """Tensor parallelism wraps a module's `forward` in a closure that holds the class's."""
    wrapper: Any = vars(module).get("forward")
    cells = wrapper.__closure__ or () if patches.is_from(wrapper, "transformers") else ()
    return [cell for cell in cells if is_own_forward(module, cell.cell_contents)]


def forward_for(stock: Any) -> Any:
    is_compiling, is_plain_inference = torch.compiler.is_compiling, replacement.is_plain_inference
    are_in_place = patches.are_in_place

    def forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        # A wrapper of the user's may still hold this function after `restore`.
        ours = getattr(self, "_infini_replacement", None)
        if ours is None:
            pass
        elif is_compiling():
            out = ours.trace(self, *args, **kwargs) if are_in_place(ours.originals) else None
            if out is not None:
                return out
        elif is_plain_inference() and ours.holds_for(self):
            try:
                return ours.run(self, *args, **kwargs)
            except ours.refusals:
                pass
        return stock.forward(self, *args, **kwargs)

    # `torch.compile` limits the recompilations of a code object, so each class has its own.
    code = forward.__code__.replace(co_name=f"forward_of_{stock.__name__}")
    # TorchScript reads the stock source, and looks its names up here. So ours uses no globals.
    names = getattr(inspect.unwrap(stock.forward), "__globals__", {})
    return functools.wraps(stock.forward)(FunctionType(code, names, closure=forward.__closure__))


@functools.cache
def subclass(stock: Any) -> Any:
    class Accelerated(stock):  # type: ignore[misc]
        forward = forward_for(stock)
        _infini_replacement = None

        def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
            state: Any = self.__getstate__()
            return new_module, (stock,), {key: state[key] for key in state if key != ATTRIBUTE}

        def __setstate__(self, state: dict[str, Any]) -> None:
            super().__setstate__(state)
            replace(self)

    # Transformers finds layers by the names of their classes.
    Accelerated.__name__ = Accelerated.__qualname__ = stock.__name__
    FORWARD_OF[Accelerated] = Accelerated.forward
    return Accelerated


def new_module(stock: Any) -> Any:
    """Pickles name this function."""
    return stock.__new__(subclass(stock))
