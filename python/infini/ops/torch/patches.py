"""Whether the functions that a replacement goes around are still their libraries' own.

A program may patch one at any time. Each is judged once, and then known by identity, which is cheap
enough to ask at every call.
"""

import functools
import inspect
import sys
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType
from typing import Any

import torch
from torch import nn

# A class or a Python module, and the name of a function in it.
Place = tuple[Any, str]
Originals = tuple[tuple[Any, str, object], ...]

# Functions beside a class that its `forward` leans on, and that differ from model to model.
HELPERS = ("apply_rotary_pos_emb", "rotate_half")


class Patched(Exception):
    def __init__(self, owner: Any, name: str) -> None:
        super().__init__(f"{owner.__name__}.{name} has been patched")


def unwrap(function: Any) -> Any:
    """Looks through transformers' own decorators, which don't change a result."""
    if isinstance(function, nn.Module):  # The package `kernels` makes a module of a function.
        return inspect.getclosurevars(type(function).forward).nonlocals.get("func", function)
    while is_wrapper(function) and is_from(function, "kernels", "transformers"):
        function = function.__wrapped__
    return function


def is_from(function: Any, *packages: str) -> bool:
    """By its globals, which `functools.wraps` does not copy. What `exec` makes has no file."""
    if not isinstance(function, FunctionType) or function.__code__.co_filename == "<string>":
        return False
    home = f"{function.__globals__.get('__name__')}."
    return any(home.startswith(f"{package}.") for package in packages)


def is_wrapper(function: object) -> bool:
    return hasattr(function, "__wrapped__")


def is_original(owner: Any, name: str) -> bool:
    function = unwrap(getattr(owner, name))
    if isinstance(function, BuiltinFunctionType | MethodDescriptorType):
        return function.__name__ == name
    if is_wrapper(function):
        return False
    if isinstance(owner, type):
        return any(
            is_from(function, base.__module__)
            and function.__qualname__.startswith(f"{base.__qualname__}.")
            for base in owner.__mro__
        )
    return is_from(function, owner.__name__, "torch", "transformers") and function.__name__ == name


def helpers_of(function: Any, names: Iterable[str] = HELPERS) -> list[Place]:
    """Those of `names` that it takes from its own file, each followed by its own."""
    function = unwrap(function)
    home, places = sys.modules[function.__globals__["__name__"]], []
    for name in names:
        if name in function.__code__.co_names:
            if not is_original(home, name):
                raise Patched(home, name)
            places += [(home, name), *helpers_of(getattr(home, name), names)]
    return places


def originals_in(function: Any, helpers: Iterable[str] = HELPERS) -> Originals:
    """Its helpers, and all of PyTorch's functions and methods by a name that it or they use."""
    places = helpers_of(function, helpers)
    functions = [function, *(getattr(*place) for place in places)]
    names = {name for one in functions for name in unwrap(one).__code__.co_names}
    for owner in (nn.functional, torch, torch.Tensor):
        for name in sorted(names | {"__add__", "__mul__"}):
            value = inspect.getattr_static(owner, name, None)
            if callable(value) and not isinstance(value, type):
                places.append((owner, name))
    return originals_at(places)


def originals_at(places: list[Place]) -> Originals:
    for place in places:
        if not is_original(*place):
            raise Patched(*place)
    return tuple((*place, getattr(*place)) for place in dict.fromkeys(places))


@functools.cache
def originals_of(cls: Any) -> Originals:
    """What a call of such a module runs. Raises `Patched` until it has once seen them all."""
    call = originals_at([(cls, "forward"), (nn.Module, "__call__"), (nn.Module, "_call_impl")])
    return call + originals_in(cls.forward)


def are_in_place(originals: Originals) -> bool:
    for owner, name, function in originals:  # noqa: SIM110 A generator would double the time.
        if getattr(owner, name) is not function:
            return False
    return True


def patch_to(cls: type) -> str | None:
    """Names a patched function that a call of such a module runs."""
    try:
        for owner, name, function in originals_of(cls):
            if getattr(owner, name) is not function:
                raise Patched(owner, name)
    except Patched as patch:
        return str(patch)
    return None
