"""Replacements for MLPs, attention blocks and whole layers: a program for each kind of call."""

import contextlib
import inspect
import itertools
from collections.abc import Sequence
from typing import Any

import torch
from infini.ops.torch import programs, tracing
from infini.ops.torch.layers import Projection
from infini.ops.torch.programs import Outdated
from infini.ops.torch.replacement import Declined, Left, Replacement, is_watched, replacement_of
from infini.ops.torch.symbols import Value, refuse, spell
from infini.ops.torch.tracing import Step, Trace
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

# A block that keeps changing would spend its time being traced.
MAX_TRACES = 64
NOTHING_TO_FUSE = "it does more than we can fuse"


class Block(Replacement):
    description = "fused"
    operators: tuple[str, ...] = ("add", "copy", "mul")
    refusals = (Declined,)

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock, self.traces = stock, 0
        self.programs: dict[object, tuple[Any, Any]] = {}

    def record(self, trace: Trace, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        return trace.run(module, self.stock, self.stock.forward, *args, **kwargs)

    def complete(self, trace: Trace, shape: Sequence[int], args: Any, kwargs: Any) -> bool:
        """Whether the trace ends. If not, it still has the facts that stopped it."""
        with contextlib.suppress(Exception):  # Whatever the stock code makes of a symbol.
            args, kwargs = tracing.start(trace, shape, args, kwargs)
            result = self.record(trace, trace.root, *args, **kwargs)
            for leaf in tree_leaves(result):
                if type(leaf) is Value and not leaf.layout.is_contiguous():
                    refuse()
            trace.steps.append(Step(f"return {spell(result)}"))
            return len(trace.steps) > 1 and (trace.device, trace.dtype) in self.supported
        return False

    def build(self, module: nn.Module, x: Tensor, args: Any, kwargs: Any) -> tuple[Any, Any]:
        with contextlib.closing(Trace(module, x.device.type, x.dtype)) as trace:
            ends = self.complete(trace, x.shape, args, kwargs)
            is_current, program = programs.build(trace, x.ndim, x.device)
        return is_current, program if ends else None

    def run(self, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        x: Any = args[0] if args else next(iter(kwargs.values()), None)
        if type(x) is not Tensor or x.is_nested or x.layout != torch.strided:
            raise Declined
        shape = x.shape
        if not shape or 0 in shape or not x.is_contiguous():
            raise Declined
        kinds = [one if type(one) is bool else type(one) for one in (*args, *kwargs.values())]
        key = (x.dtype, x.device, *map((1).__eq__, shape), shape[-1], *kinds, *kwargs)
        is_current, program = self.programs.get(key, (None, None))
        try:
            if is_current is None or not is_current(module):
                raise Outdated
            if program is not None:
                return program(module, x, args, kwargs)
        except Outdated:
            if self.traces < MAX_TRACES:
                self.traces += 1
                self.programs[key] = self.build(module, x, args, kwargs)
                return Block.run(self, module, *args, **kwargs)
        raise Declined

    def describe(self, module: Any) -> str:
        """By a trace with tensors, or None, for the arguments that it can't do without."""
        parameters = list(inspect.signature(self.stock.forward).parameters.values())[1:]
        tensor = torch.empty(0)
        count = sum(
            one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD for one in parameters
        )
        kwargs = {one.name: () for one in parameters[count:] if one.name == "position_embeddings"}
        weights = [
            one.weight for one in module.modules() if type(replacement_of(one)) is Projection
        ]
        widths = dict.fromkeys(size for weight in weights[:2] for size in weight.shape)
        for width, other in itertools.product(widths, (tensor, None)):
            args = [tensor, *[other] * (count - 1)]
            with contextlib.closing(
                Trace(module, weights[0].device.type, weights[0].dtype)
            ) as trace:
                if not self.complete(trace, (2, 2, width), args, kwargs):
                    continue
                if any(map(is_watched, trace.parts)):
                    raise Left("one of its parts is hooked or wrapped, and so is called")
            if not self.programs or any(program for _, program in self.programs.values()):
                return self.description
        raise Left("it is in training mode" if module.training else NOTHING_TO_FUSE)


def recognise(module: nn.Module, stock: Any) -> Block | None:
    """Whether it can be fused is settled when it is called, since its parts may yet change."""
    is_candidate = any(type(replacement_of(one)) is Projection for one in module.modules())
    return Block(stock) if is_candidate else None
