"""What a block's stock code is run on, to find out which kernels it comes down to.

A symbol takes only the operations that we can replay, and tells nothing that could differ in the
next call. Anything else raises, so a trace that ends is all that the code does.
"""

import dataclasses
import dis
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

# They stand for the input's leading sizes, d0 to d2. PyTorch works out shapes and strides with
# them, and a result's factors then give its formula.
PRIMES = (40009, 40013, 40031)
CONSTANTS = (type(None), bool, int, float, str)


class Untraceable(Exception):
    pass


def refuse(*_: object) -> Any:
    raise Untraceable


def factors_in(number: int) -> list[int]:
    return [prime for prime in PRIMES if number and number % prime == 0]


def formulas(numbers: Iterable[int]) -> str:
    def formula(number: int) -> str:
        names = [f"d{PRIMES.index(prime)}" for prime in factors_in(number)]
        return " * ".join([*names, str(number // math.prod(factors_in(number)))]).removesuffix(
            " * 1"
        )

    return f"({''.join(f'{formula(number)}, ' for number in numbers)})"


def spell(*args: Any, **kwargs: Any) -> str:
    """As the arguments of a call. Symbols print as their source."""
    for leaf in tree_leaves((args, kwargs)):
        if type(leaf) not in (*CONSTANTS, Unknown, Value) or (
            type(leaf) is float and not math.isfinite(leaf)
        ):
            raise Untraceable
    return ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())])


class Opaque:
    """Something about which the traced code can learn nothing."""

    __bool__ = __eq__ = __ne__ = refuse
    __class__ = property(refuse)
    __hash__ = object.__hash__

    def __getattr__(self, attribute: str) -> Any:
        raise Untraceable


@dataclasses.dataclass(eq=False)
class Size(Opaque):
    """It is at least 2: a size of 1 has a trace of its own."""

    number: int

    def __gt__(self, other: object) -> Any:
        return (type(other) is int and other == 1) or refuse()


@dataclasses.dataclass(eq=False, repr=False)
class Unknown(Opaque):
    """An argument or an item of one, or what a cache returns for `like`."""

    trace: Any
    source: str
    kind: type | None = None
    like: "Value | None" = None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `isinstance`. PyTorch's C++ would take that at its word, and read the memory."""
        is_safe = self.kind and not any(
            one.__module__.startswith("torch") for one in self.kind.__mro__
        )
        return self.kind if is_safe else refuse()

    def __repr__(self) -> str:
        return self.source

    def __iter__(self) -> Iterator["Unknown"]:
        """Only to be unpacked, where the caller's instruction gives the length."""
        caller = sys._getframe(1)
        opcode, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if dis.opname[opcode] != "UNPACK_SEQUENCE":
            raise Untraceable
        return (Unknown(self.trace, f"{self.source}[{index}]") for index in range(count))

    def update(self, key: "Value", value: "Value", *args: Any, **kwargs: Any) -> Any:
        return self.trace.update_cache(self, key, value, args, kwargs)


@dataclasses.dataclass(eq=False)
class Buffer:
    name: str
    layout: Tensor
    """On the meta device."""
    is_private: bool = True
    """Whether only the program can see it, and so may overwrite it."""
    is_spoilt: bool = False
    """Whether the stock code has overwritten it."""


def view_method(name: str) -> Any:
    def method(self: "Value", *args: Any, **kwargs: Any) -> Any:
        args, kwargs = tree_map_only(
            lambda one: type(one) is Size, lambda one: one.number, (args, kwargs)
        )
        views = getattr(self.layout, name)(*args, **kwargs)
        return tuple(map(self.viewed, views)) if type(views) is tuple else self.viewed(views)

    return method


@dataclasses.dataclass(eq=False, repr=False)
class Value(Opaque):
    """A tensor whose layout is known: a view of a buffer."""

    trace: Any
    buffer: Buffer
    layout: Tensor

    view = reshape = view_method("view")
    transpose, permute = view_method("transpose"), view_method("permute")
    chunk, split, _slice = view_method("chunk"), view_method("split"), view_method("__getitem__")

    def __repr__(self) -> str:
        layout, whole = self.layout, self.buffer.layout
        if self.buffer.is_spoilt:
            raise Untraceable
        if (layout.shape, layout.stride()) == (whole.shape, whole.stride()):
            return self.buffer.name
        if self.buffer.name == "x":  # Its offset is not known.
            raise Untraceable
        parts = formulas(layout.shape), formulas(layout.stride()), layout.storage_offset()
        return "{}.as_strided({}, {}, {})".format(self.buffer.name, *parts)

    def viewed(self, layout: Tensor) -> "Value":
        # Only the sizes that are the same in every call may be cut.
        is_cut = factors_in(layout.numel()) != factors_in(self.layout.numel())
        if is_cut or layout.storage_offset() >= min(PRIMES):
            raise Untraceable
        return Value(self.trace, self.buffer, layout)

    def __getitem__(self, index: Any) -> Any:
        first, last = index
        is_columns = first is ... and type(last) is slice and not factors_in(self.layout.shape[-1])
        return self._slice(index) if is_columns else refuse()

    def contiguous(self) -> "Value":
        """Our kernels take any strides, and a view that needs others fails."""
        return self

    @property
    def dtype(self) -> torch.dtype:
        return self.layout.dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(Size(size) if factors_in(size) else size for size in self.layout.shape)

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def __add__(self, other: Any) -> Any:
        return self.trace.combine("add", self, other)

    def __mul__(self, other: Any) -> Any:
        return self.trace.combine("mul", self, other)

    def __iadd__(self, other: Any) -> Any:
        return self.overwritten_by(self + other)

    def __imul__(self, other: Any) -> Any:
        return self.overwritten_by(self * other)

    __radd__, __rmul__ = __add__, __mul__

    def overwritten_by(self, result: Any) -> Any:
        self.buffer.is_spoilt = True
        return result if self.buffer.is_private else refuse()

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any, kwargs: Any = None) -> Any:
        if function is torch.nn.functional.dropout and not kwargs["training"]:
            return args[0]
        if function is torch.nn.functional.scaled_dot_product_attention:
            return args[0].trace.attend_as_pytorch(*args, **(kwargs or {}))
        raise Untraceable
