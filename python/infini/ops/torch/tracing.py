"""Finds a block's structure by running its stock `forward` on symbols.

A symbol records calls of the block's children and a little arithmetic. Anything else raises, so a
trace that ends is all that the code does with such arguments.
"""

import dataclasses
import dis
import math
import sys
from collections.abc import Iterator
from typing import Any

import torch
from infini.ops.torch.layers import Activation, Norm, Projection
from infini.ops.torch.probes import twin_of
from infini.ops.torch.replacement import replacement_of
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

CONSTANTS = (type(None), bool, int, float, str, slice, type(...))
# Each operation is the format of its source, but for the call of a child, whose name comes first.
ADD, MULTIPLY, INDEX, CHUNK = "{!r} + {!r}", "{!r} * {!r}", "{!r}[{!r}]", "{!r}.chunk({}, {})"
CALL = "call"


class Untraceable(Exception):
    pass


def refuse(*_: object) -> Any:
    raise Untraceable


class Opaque:
    """Something about which the traced code can learn nothing."""

    __bool__ = __eq__ = __ne__ = refuse
    __class__ = property(refuse)
    __hash__ = object.__hash__

    def __getattr__(self, attribute: str) -> Any:
        raise Untraceable


@dataclasses.dataclass
class Trace:
    dtype: torch.dtype
    """That of the first argument."""
    steps: list["Symbol"] = dataclasses.field(default_factory=list)
    conditions: list[str] = dataclasses.field(default_factory=list)
    """What it has assumed about the children, which are in `parts`."""

    def record(self, kind: type | None, operation: str, /, *args: Any, **kwargs: Any) -> "Symbol":
        for value in tree_leaves((args, kwargs)):
            if type(value) is Symbol:
                value.uses += 1
            elif type(value) not in CONSTANTS or value in (math.inf, -math.inf):
                raise Untraceable
        self.steps.append(Symbol(self, kind, f"step_{len(self.steps)}", operation, args, kwargs))
        return self.steps[-1]


def arithmetic(template: str, reflected: bool = False) -> Any:
    def method(self: "Symbol", other: Any) -> "Symbol":
        kind = Tensor if Tensor in (self.kind, type(other) is Symbol and other.kind) else None
        return self.trace.record(kind, template, *((other, self) if reflected else (self, other)))

    return method


@dataclasses.dataclass(eq=False, repr=False)
class Symbol(Opaque):
    """An argument, or the result of a step. It prints as its variable."""

    trace: Trace
    kind: type | None
    variable: str
    operation: str = ""
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)
    uses: int = 0

    __add__, __radd__ = arithmetic(ADD), arithmetic(ADD, reflected=True)
    __mul__, __rmul__ = arithmetic(MULTIPLY), arithmetic(MULTIPLY, reflected=True)
    __iadd__, __imul__ = arithmetic("iadd({!r}, {!r})"), arithmetic("imul({!r}, {!r})")
    __class__ = property(lambda self: self.kind or refuse())

    def __repr__(self) -> str:
        return self.variable

    def __getitem__(self, index: Any) -> "Symbol":
        return self.trace.record(None, INDEX, self, index)

    def __iter__(self) -> Iterator["Symbol"]:
        """Only to be unpacked, where the caller's instruction gives the length."""
        caller = sys._getframe(1)
        opcode, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter(
            [self[i] for i in range(count)] if dis.opname[opcode] == "UNPACK_SEQUENCE" else refuse()
        )

    @property
    def dtype(self) -> torch.dtype:
        return self.trace.dtype if self.kind is Tensor else refuse()

    def chunk(self, chunks: int, dim: int = 0) -> "Symbol":
        return self.trace.record(None, CHUNK, self, chunks, dim)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, args: Any, kwargs: Any = None) -> Any:
        return args[0] if function is nn.functional.dropout and not kwargs["training"] else refuse()


class Weight(Opaque):
    __class__ = Tensor

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype


class Child(Opaque):
    def __init__(self, trace: Trace, name: str, module: nn.Module) -> None:
        self._facts = trace, name, module

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trace, name, module = self._facts
        if type(module) is nn.Dropout:
            trace.conditions.append(f"is_idle(parts[{name!r}])")
            return args[0]
        is_layer = type(replacement_of(module)) in (Activation, Norm, Projection)
        return trace.record(Tensor if is_layer else None, CALL, name, *args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        trace, name, module = self._facts
        value = getattr(module, attribute, None)
        if isinstance(value, Tensor):
            trace.conditions.append(f"parts[{name!r}].{attribute}.dtype == {value.dtype}")
            return Weight(value.dtype)
        trace.conditions.append(f"parts[{name!r}].{attribute} == {value!r}")
        return value if type(value) in (bool, int, str) else refuse()


def run(module: nn.Module, stock: Any, trace: Trace, args: Any, kwargs: Any) -> None:
    """The last step returns the result."""

    def symbol(variable: str, value: object) -> object:
        return (
            value if value is None or type(value) is bool else Symbol(trace, type(value), variable)
        )

    twin = twin_of(module, stock, dict.fromkeys(module._parameters, Opaque()))  # type: ignore[arg-type]
    for name, value in vars(twin).items():
        if not name.startswith("_") and type(value) not in CONSTANTS:
            vars(twin)[name] = Opaque()
    for name, child in module._modules.items():
        twin._modules[name] = None if child is None else Child(trace, name, child)
    result = twin.forward(
        *(symbol(f"args[{index}]", value) for index, value in enumerate(args)),
        **{name: symbol(f"kwargs[{name!r}]", value) for name, value in kwargs.items()},
    )
    trace.record(None, "{!r}", result if type(result) in (Symbol, tuple) else refuse())
