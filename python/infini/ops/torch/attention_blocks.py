"""Attention blocks run their stock code, in which a few global names are bound to our functions.

So whatever else a model does to its heads or its cache is kept, and no other model is touched.
"""

import functools
import inspect
import sys
from types import CellType, FunctionType
from typing import Any

import torch
from infini.ops.torch import attention, paging, patches, proxies, rotary
from infini.ops.torch.blocks import Block
from infini.ops.torch.replacement import Declined, Left, can_trace
from infini.ops.torch.symbols import Untraceable
from infini.ops.torch.tracing import Trace
from torch import nn

TABLE, SDPA, ROTARY = (
    "ALL_ATTENTION_FUNCTIONS",
    "scaled_dot_product_attention",
    "apply_rotary_pos_emb",
)


class Overlay:
    """A Python module with some of its names bound to other things."""

    def __init__(self, module: Any, **names: object) -> None:
        vars(self).update(names, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


FUNCTIONAL = Overlay(nn.functional, **{SDPA: attention.scaled_dot_product_attention})
NN = Overlay(nn, functional=FUNCTIONAL)
OVERLAYS = {id(nn.functional): FUNCTIONAL, id(nn): NN, id(torch): Overlay(torch, nn=NN)}


def rebound(function: Any, names: dict[str, Any]) -> FunctionType:
    """A copy of a function, and of its decorators, with other globals."""
    closure = function.__closure__
    if patches.is_wrapper(function):
        inner, names_within, names = function.__wrapped__, names, function.__globals__
        if not any(cell.cell_contents is inner for cell in closure or ()):
            raise Left("its forward has a decorator that can't be unwrapped")
        closure = tuple(
            CellType(rebound(inner, names_within)) if cell.cell_contents is inner else cell
            for cell in closure
        )
    copy = FunctionType(function.__code__, names, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class AttentionBlock(Block):
    """A program where it can be traced, and otherwise its own code."""

    operators = (SDPA,)
    refusals = ()  # type: ignore[assignment]

    def __init__(self, stock: Any) -> None:
        super().__init__(stock)
        inner = inspect.unwrap(stock.forward)
        home = sys.modules[inner.__globals__["__name__"]]
        names = {
            name: vars(home)[name]
            for name in patches.globals_in(inner.__code__, "LOAD_GLOBAL") & vars(home).keys()
        }
        self.originals = patches.call_of(stock) + tuple((home, *item) for item in names.items())
        self.names = names | {"__builtins__": inner.__builtins__, "__package__": home.__package__}
        # Your own code may do more than return a result.
        self.is_traceable = patches.is_from(inner, "transformers")
        if SDPA in inner.__code__.co_names:
            self.originals += patches.originals_at([(nn.functional, SDPA)])
            names = {name: OVERLAYS.get(id(value), value) for name, value in names.items()}
        self.table = attention.Table(names[TABLE]) if TABLE in names else None
        self.rotation = rotary.recognise(home, ROTARY) if ROTARY in names else None
        names.update(
            {name: ours for name, ours in ((TABLE, self.table), (ROTARY, self.rotation)) if ours}
        )
        self.forward = rebound(stock.forward, self.names | names)

    def record(self, trace: Trace, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if not self.is_traceable or "read_index" in kwargs:
            raise Untraceable
        trace.rely_on(patches.originals_of(self.stock))
        names = dict(self.names)
        if self.table:
            names[TABLE] = proxies.Table(trace, module, self.table)
        if self.rotation:
            names[ROTARY] = functools.partial(trace.rotate, self.rotation)
        return trace.run(module, self.stock, rebound(self.stock.forward, names), *args, **kwargs)

    def describe(self, module: Any) -> str:
        name = getattr(vars(module).get("config"), "_attn_implementation", None) or "sdpa"
        function = self.table and self.table.get(name)
        weight = next(module.parameters(), None)
        if "sdpa" not in name:
            reason = f"its attention is set to {name!r} rather than 'sdpa'"
        elif self.table and type(function) is not attention.Function:
            reason = f"the function for {name!r} has been replaced or patched"
        elif weight is not None and (weight.device.type, weight.dtype) not in attention.SUPPORTED:
            reason = f"we have no attention kernel for {weight.dtype} on {weight.device.type}"
        elif drops_weights(module):
            reason = "it has dropout, and is in training mode"
        else:
            reason = patches.patch_to(function.originals if function else ()) or ""
        if reason and not self.rotation:
            raise Left(reason)
        return (
            f"rotary_embedding alone: {reason}"
            if reason
            else SDPA + " and rotary_embedding" * bool(self.rotation)
        )

    def run(self, module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().run(module, *args, **kwargs)
        except Declined:
            pass
        if "read_index" in kwargs:
            paging.intercept(kwargs)
        return self.forward(module, *args, **kwargs)

    def trace(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        x = args[0] if args else kwargs.get("hidden_states")
        return self.forward(module, *args, **kwargs) if can_trace(x, self.supported) else None


def drops_weights(module: nn.Module) -> bool:
    """Models keep the rate, or an `nn.Dropout`, under one of these names."""
    names = "attention_dropout", "attn_dropout", "dropout"
    dropout = next((getattr(module, name) for name in names if hasattr(module, name)), 0)
    return module.training and bool(getattr(dropout, "p", dropout))


def recognise(stock: Any) -> AttentionBlock | None:
    inner = inspect.unwrap(stock.forward)
    if type(inner) is not FunctionType or not {TABLE, SDPA} & set(inner.__code__.co_names):
        return None
    home = sys.modules.get(inner.__globals__.get("__name__", ""))
    if getattr(home, "__dict__", None) is not inner.__globals__ or patches.globals_in(
        inner.__code__, "STORE_GLOBAL"
    ):
        return None
    return AttentionBlock(stock)
