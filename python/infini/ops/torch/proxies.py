"""What traced code sees in place of a module's children, its config and transformers' attention
functions. Each tells the trace what the code has read, so that a later change is noticed."""

import functools
from typing import TYPE_CHECKING, Any

import torch
from infini.ops.torch import attention
from infini.ops.torch.symbols import CONSTANTS, Opaque, Untraceable, refuse
from torch import Tensor, nn

if TYPE_CHECKING:
    from infini.ops.torch.tracing import Trace


class Weight(Tensor):
    """A child's, of which code may ask only the dtype."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__self__", None) is not Tensor.dtype:
            raise Untraceable
        return super().__torch_function__(func, types, args, kwargs)  # type: ignore[no-untyped-call]


class Child(Opaque):
    def __init__(self, trace: "Trace", module: nn.Module) -> None:
        self._trace, self._module = trace, module

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._trace.call(self._module, *args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        trace, module = self._trace, self._module
        if attribute == "weight":  # Unless it has the input's dtype, the call is declined.
            trace.weight(module, attribute)
            return torch.empty(0, dtype=trace.dtype).as_subclass(Weight)
        trace.assume(module, {attribute: (value := vars(module)[attribute])})
        return value if type(value) in CONSTANTS else refuse()


class Config(Opaque):
    def __init__(self, trace: "Trace", module: Any) -> None:
        self._trace, self._config = trace, module.config
        trace.assume(module, {"config": module.config})

    def __getattr__(self, attribute: str) -> Any:
        trace, config = self._trace, self._config
        value, table = getattr(config, attribute, ...), vars(config)
        # Asked the usual way, it goes through three functions of Python.
        key = next(
            (key for key in (attribute, f"{attribute}_internal") if table.get(key, ()) is value),
            None,
        )
        source = (
            f"{trace.name(table)}[{key!r}]"
            if key
            else f"getattr({trace.name(config)}, {attribute!r}, ...)"
        )
        trace.facts.append(f"{source} == {trace.name(value)}")
        if value is ...:
            raise AttributeError(attribute)
        return value if type(value) in CONSTANTS else refuse()


class Table(Opaque):
    """Transformers' table of attention functions."""

    def __init__(self, trace: "Trace", module: nn.Module, table: attention.Table) -> None:
        self._facts = trace, module, table

    def get_interface(self, name: str, _: object = None) -> Any:
        trace, module, table = self._facts
        trace.facts.append(
            f"{trace.name(table.table)}[{name!r}] is {trace.name(table.table[name])}"
        )
        function = table[name]
        if type(function) is not attention.Function or function.updates_cache:
            raise Untraceable
        return functools.partial(trace.attend_as_transformers, function, module)

    get = __getitem__ = get_interface
