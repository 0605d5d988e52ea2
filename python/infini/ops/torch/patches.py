"""Whether the functions that a replacement goes around are still their libraries' own.

A program may patch one at any time. Each is judged once, and then known by identity, which is cheap
enough to ask at every call.
"""

import dis
import functools
import inspect
import itertools
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, MethodDescriptorType
from typing import Any

import torch
from torch import nn

# A class or a Python module, and the name of a function in it.
Place = tuple[Any, str]
Originals = tuple[tuple[Any, str, object], ...]


class Patched(Exception):
    def __init__(self, owner: Any, name: str) -> None:
        super().__init__(f"{owner.__name__}.{name} has been patched")


def unwrap(function: Any) -> Any:
    """Looks through transformers' own decorators, which don't change a result."""
    if isinstance(function, nn.Module):  # The package `kernels` makes a module of a function.
        function = inspect.getclosurevars(type(function).forward).nonlocals.get("func", function)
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


def is_named(function: Any, name: str) -> bool:
    """PyTorch exports `log_sigmoid` as `logsigmoid`."""
    return bool(function.__name__.replace("_", "") == name.replace("_", ""))


def is_original(owner: Any, name: str) -> bool:
    function = unwrap(getattr(owner, name))
    if isinstance(function, BuiltinFunctionType | MethodDescriptorType):
        return is_named(function, name)
    if isinstance(function, nn.Module):  # An activation, which a file keeps as a function.
        return is_from(unwrap(type(function).forward), "torch", "transformers")
    if is_wrapper(function):
        return False
    if isinstance(owner, type):
        return any(
            is_from(function, base.__module__)
            and function.__qualname__.startswith(f"{base.__qualname__}.")
            for base in owner.__mro__
        )
    if owner in (torch, nn.functional):
        return is_from(function, "torch") and is_named(function, name)
    return is_from(function, "torch", "transformers")


def globals_in(code: CodeType, operation: str) -> set[str]:
    names = {one.argval for one in dis.get_instructions(code) if one.opname == operation}
    return names.union(
        *(globals_in(one, operation) for one in code.co_consts if type(one) is CodeType)
    )


def places_in(function: Any, cls: type | None, seen: set[Place]) -> list[Place]:
    """The helpers and methods that it names, with theirs, and all of PyTorch's by those names."""
    function = unwrap(function)
    code, home = function.__code__, sys.modules[function.__globals__["__name__"]]
    own: list[Place] = [(cls, name) for name in code.co_names if cls]
    own += [(home, name) for name in sorted(globals_in(code, "LOAD_GLOBAL"))]
    theirs = itertools.product((nn.functional, torch, torch.Tensor), (*code.co_names, "__mul__"))
    places: list[Place] = []
    for place in (*own, *theirs):
        value = inspect.getattr_static(place[0], place[1], None)
        is_function = (
            isinstance(value, FunctionType | nn.Module) if place in own else callable(value)
        )
        if is_function and not isinstance(value, type) and place not in seen:
            seen.add(place)
            places.append(place)
            if place in own and is_from(unwrap(value), home.__name__):
                places += places_in(value, cls, seen)
    return places


def originals_in(function: Any, cls: type | None = None) -> Originals:
    return originals_at(places_in(function, cls, set()))


def originals_at(places: list[Place]) -> Originals:
    for place in places:
        if not is_original(*place):
            raise Patched(*place)
    return tuple((*place, getattr(*place)) for place in dict.fromkeys(places))


def call_of(cls: type) -> Originals:
    return originals_at([(cls, "forward"), (nn.Module, "__call__"), (nn.Module, "_call_impl")])


@functools.cache
def originals_of(cls: Any) -> Originals:
    """What a call of such a module runs. Raises `Patched` until it has once seen them all."""
    return call_of(cls) + originals_in(cls.forward, cls)


def are_in_place(originals: Originals) -> bool:
    for owner, name, function in originals:  # noqa: SIM110 A generator would double the time.
        if getattr(owner, name) is not function:
            return False
    return True


def patch_to(originals: Originals) -> str | None:
    patched = (place for *place, function in originals if getattr(*place) is not function)
    return next((str(Patched(*place)) for place in patched), None)
