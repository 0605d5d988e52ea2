"""Replacements for MLPs and whole layers: their traces, with neighbouring steps fused.

Each step looks at its own children before it computes, and calls any that is hooked or not ours.
"""

import contextlib
import functools
import inspect
import operator
import re
from typing import Any

import torch
from infini import ops
from infini.ops.torch import patches, tracing
from infini.ops.torch.layers import Activation, Projection, fusable
from infini.ops.torch.memory import empty
from infini.ops.torch.replacement import (
    REFUSALS,
    Declined,
    Left,
    Replacement,
    can_run,
    is_watched,
    replacement_of,
    shortcut_for,
)
from infini.ops.torch.tracing import CALL, CHUNK, INDEX, MULTIPLY, Symbol
from torch import Tensor, nn

MAX_PROGRAMS = 32


def call(part: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    """`part(...)`, without repeating the checks that its parent has just made."""
    if replacement := shortcut_for(part):
        try:
            return replacement.run(part, *args, **kwargs)
        except replacement.refusals:
            pass
    return part(*args, **kwargs)


def fused_product(layer: nn.Module, activation: nn.Module, x: Tensor) -> Tensor | None:
    projection, name = shortcut_for(layer), fusable(shortcut_for(activation))
    if name and type(projection) is Projection:
        try:
            return projection.run(layer, x, activation=name)
        except REFUSALS:
            pass
    return None


def activate(layer: nn.Module, activation: nn.Module, x: Tensor) -> Any:
    out = fused_product(layer, activation, x)
    return call(activation, call(layer, x)) if out is None else out


def gate(layer: nn.Module, activation: nn.Module, up: nn.Module, x: Tensor) -> Any:
    out = fused_product(layer, activation, x)
    if out is None:
        return call(activation, call(layer, x)) * call(up, x)
    other = call(up, x)
    if type(other) is not Tensor or other.shape != out.shape or other.dtype != out.dtype:
        return out * other
    ops.mul(out, other, out)
    return out


def gate_halves(activation: nn.Module, x: Tensor) -> Any:
    replacement = shortcut_for(activation)
    name = fusable(replacement)
    if name in ("silu", "gelu", "gelu_tanh") and can_run(x, replacement.supported):
        out = empty(x, *x.shape[:-1], x.shape[-1] // 2)
        with contextlib.suppress(*REFUSALS):
            if name == "silu":
                ops.silu_and_mul(x, out)
            else:
                ops.gelu_and_mul(x, "none" if name == "gelu" else "tanh", out)
            return out
    first, second = x.chunk(2, -1)
    return call(activation, first) * second


def is_idle(dropout: nn.Module) -> bool:
    is_stock = type(dropout) is nn.Dropout and not is_watched(dropout)
    return is_stock and not (dropout.training and dropout.p)


def fuse(step: Symbol, parts: dict[str, Any]) -> tuple[str, list[Symbol]] | None:
    """An expression for a step together with earlier ones that nothing else uses, and those."""

    def is_private(value: Any, operation: str, uses: int = 1) -> bool:
        is_step = type(value) is Symbol and value.operation == operation
        return is_step and (value is step or value.uses == uses)

    def is_call(value: Any, kind: type) -> bool:
        is_simple = is_private(value, CALL) and len(value.args) == 2 and not value.kwargs
        return is_simple and type(replacement_of(parts[value.args[0]])) is kind

    def joined(function: str, x: Symbol, *calls: Symbol) -> str:
        return f"{function}({''.join(f'parts[{one.args[0]!r}], ' for one in calls)}{x!r})"

    if is_call(step, Activation) and is_call(inner := step.args[1], Projection):
        return joined("activate", inner.args[1], inner, step), [inner]
    for activated, other in (step.args, step.args[::-1]) if step.operation == MULTIPLY else ():
        if not is_call(activated, Activation):
            continue
        inner = activated.args[1]
        steps = [inner, activated, other]
        if is_call(inner, Projection) and is_call(other, Projection):
            if inner.args[1] is other.args[1]:
                return joined("gate", inner.args[1], *steps), steps
        elif is_private(inner, INDEX) and is_private(other, INDEX):
            halves = inner.args[0]
            is_split = is_private(halves, CHUNK, uses=2) and halves.args[1:] == (2, -1)
            if is_split and other.args[0] is halves and (inner.args[1], other.args[1]) == (0, 1):
                return joined("gate_halves", halves.args[0], activated), [*steps, halves]
    return None


def spell(step: Symbol) -> str:
    if step.operation != CALL:
        return step.operation.format(*step.args)
    name, *args = step.args
    keywords = (f"{keyword}={value!r}" for keyword, value in step.kwargs.items())
    return f"call({', '.join([f'parts[{name!r}]', *map(repr, args), *keywords])})"


def write(module: nn.Module, stock: Any, dtype: torch.dtype, args: Any, kwargs: Any) -> str | None:
    """The source of a function that does what `forward` does with such arguments."""
    trace = tracing.Trace(dtype)
    try:
        tracing.run(module, stock, trace, args, kwargs)
    except Exception:  # Whatever the stock code makes of a symbol.
        return None
    lines, absorbed, needed = [f"return {trace.steps[-1]!r}"], set[Symbol](), set[str]()
    for step in reversed(trace.steps):
        if step not in absorbed:
            text, earlier = fuse(step, module._modules) or (spell(step), [])
            # A tensor is freed after its last use, so that the next one can take its memory.
            dead = set(re.findall(r"\bstep_\d+\b", text)) - needed
            lines[:0] = [f"{step!r} = {text}", *(f"del {variable}" for variable in sorted(dead))]
            absorbed.update(earlier)
            needed |= dead
    checks = [f"if not {condition}: raise Declined" for condition in trace.conditions]
    return "\n    ".join(["def program(parts, args, kwargs):", *checks, *lines])


@functools.cache
def program_from(source: str) -> Any:
    names = {**globals(), "iadd": operator.iadd, "imul": operator.imul}
    exec(compile(source, "<infini.ops.torch block>", "exec"), names)
    return names["program"]


class Block(Replacement):
    operators = ("linear", "mul")
    # Once a step has run, perhaps on a cache, the stock path can't start again.
    refusals = (Declined,)

    def __init__(self, stock: Any, source: str) -> None:
        super().__init__()
        self.stock, self.programs = stock, dict[object, Any]()
        self.dropout = patches.originals_of(nn.Dropout) if "is_idle(" in source else ()
        self.description = "its parts, called directly"
        if "activate(" in source:
            self.description = "fused MLP"
        if "gate(" in source or "gate_halves(" in source:
            self.description = "fused gated MLP"

    def describe(self, module: Any) -> str:
        drops = any(type(one) is nn.Dropout and one.training and one.p for one in module.children())
        if drops or self.may_draw_lots(module):
            raise Left("it is in training mode")
        if self.programs and not any(self.programs.values()):
            raise Left("we have nothing to fuse in it, as it is called")
        return self.description

    def may_draw_lots(self, module: nn.Module) -> bool:
        return module.training and self.stock.forward is not nn.Sequential.forward

    def run(self, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        x: Any = args[0] if args else next(iter(kwargs.values()), None)
        if (
            type(x) is not Tensor
            or self.may_draw_lots(module)
            or not patches.are_in_place(self.dropout)
        ):
            raise Declined
        kinds = [one if type(one) is bool else type(one) for one in (*args, *kwargs.values())]
        key = (x.dtype, len(kwargs), *kinds, *kwargs, *module._modules)
        program = self.programs.get(key)
        if program is None and key not in self.programs and len(self.programs) < MAX_PROGRAMS:
            source = write(module, self.stock, x.dtype, args, kwargs)
            program = self.programs[key] = source and program_from(source)
        if program is None:
            raise Declined
        return program(module._modules, args, kwargs)


def recognise(module: nn.Module, stock: Any) -> Block | None:
    """By a trace with tensors for the arguments that have no default."""
    if not any(map(replacement_of, module.children())):
        return None
    parameters = list(inspect.signature(stock.forward).parameters.values())[1:]
    count = sum(
        one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD for one in parameters
    )
    x = torch.empty(0)
    source = write(module, stock, next(module.parameters(), x).dtype, [x] * count, {})
    return Block(stock, source) if source else None
