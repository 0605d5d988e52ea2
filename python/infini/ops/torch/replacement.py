"""What stands in for a module's `forward`, and when it may."""

import functools
import sys
from collections.abc import Iterable
from types import MethodType
from typing import Any, ClassVar

import torch
from infini import ops
from infini.ops.declarations import DECLARATIONS
from infini.ops.torch import patches
from infini.ops.torch.patches import are_in_place
from torch import Tensor, nn
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks
from torch.utils._device import DeviceContext

# A subclass may mean anything by its values: quantised, sharded, fake.
PLAIN_TENSORS = (nn.Parameter, Tensor)
FLOATS = (torch.float32, torch.bfloat16, torch.float16)
# Where a module keeps its replacement.
ATTRIBUTE = "_infini_replacement"
COMMON_ATTRIBUTES = {*vars(nn.Module()), "forward", "_compiled_call_impl", "_is_hf_initialized"}
# The classes that accelerated modules have, each with the `forward` that we gave it.
FORWARD_OF: dict[type, object] = {}
# TorchScript is on its way out of PyTorch.
is_tracing = getattr(torch._C, "_is_tracing", lambda: False)


class Declined(Exception):
    """The stock path must run. Nothing has been computed or changed."""


class Left(Exception):
    """Why a module gets no replacement."""


# Operators check their arguments before they write. What they refuse, PyTorch either takes or
# refuses in its own words.
REFUSALS: tuple[type[Exception], ...] = (Declined, TypeError, ValueError, NotImplementedError)


@functools.cache
def supported_by(*operators: str) -> frozenset[tuple[str, torch.dtype]]:
    """The types of device and the dtypes for which this build has all these operators."""
    if not DECLARATIONS.keys() >= set(operators):
        return frozenset()
    classes = [getattr(ops, DECLARATIONS[name].class_name) for name in operators]
    return frozenset(
        (device, dtype)
        for device in ("cpu", "cuda", "mlu", "musa", "npu")
        if all(cls.active_implementation_indices(device) for cls in classes)
        for dtype in ((*FLOATS, torch.float64) if device == "cpu" else FLOATS)
    )


def is_under_function_mode() -> bool:
    """Apart from the one that sets the default device."""
    for index in range(torch._C._len_torch_function_stack()):
        if not isinstance(torch._C._get_function_stack_at(index), DeviceContext):
            return True
    return False


def is_plain_inference() -> bool:
    """Autograd, autocast, tracers and modes all need to see PyTorch's own operators."""
    return not (
        torch.is_grad_enabled()
        or torch._C._is_any_autocast_enabled()
        or is_tracing()
        or torch._C._len_torch_dispatch_stack()
        or (torch._C._len_torch_function_stack() and is_under_function_mode())
    )


def can_run(x: Any, supported: frozenset[tuple[str, torch.dtype]]) -> bool:
    """Whether our kernels take this input."""
    return (
        type(x) is Tensor
        and ("cpu" if x.is_cpu else x.device.type, x.dtype) in supported
        and not x.is_nested
    )


def can_trace(x: Any, supported: frozenset[tuple[str, torch.dtype]]) -> bool:
    """The same under `torch.compile`, where this is plain inference."""
    return (
        type(x) is Tensor
        and (x.device.type, x.dtype) in supported
        and x.layout == torch.strided
        and not x.is_nested
        and not torch.is_grad_enabled()
        and not torch.is_autocast_enabled(x.device.type)
        and not is_under_function_mode()
    )


def settings_of(module: nn.Module) -> dict[str, Any]:
    """The attributes that its class gave it, which a probe or a trace may have depended on."""
    return {
        name: value
        for name, value in vars(module).items()
        if name not in COMMON_ATTRIBUTES and not name.startswith("_infini")
    }


class Replacement:
    """It reads the module's own weights and children at each call."""

    description: str
    operators: tuple[str, ...]
    refusals: ClassVar = REFUSALS
    """The errors from `run` after which the stock path runs."""
    originals: patches.Originals = ()
    """The functions that it goes around."""
    helpers: tuple[str, ...] = ()
    """The methods among those, which an attribute of the module would hide."""
    assumed: dict[str, Any]
    """The settings with which it was proved."""

    def __init__(self) -> None:
        self.supported = supported_by(*self.operators)
        self.assumed = {}

    def holds_for(self, module: nn.Module) -> bool:
        table = module.__dict__
        return (
            are_in_place(self.originals)
            and self.assumed.items() <= table.items()
            and table.keys().isdisjoint(self.helpers)
        )

    def describe(self, module: Any) -> str:
        """What runs in the module's place as things stand. Raises `Left` if nothing does."""
        return self.description

    run: Any
    """Takes the module and the arguments of its `forward`."""

    def trace(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        """`run` under `torch.compile`. None leaves it to the compiler, which can fuse it."""
        return None


def replacement_of(module: nn.Module) -> Replacement | None:
    return module.__dict__.get(ATTRIBUTE)


def is_watched(module: nn.Module) -> bool:
    """Whether a call of this module does more than its class's `forward`."""
    return bool(
        (module._forward_hooks and not are_idle(module._forward_hooks.values()))
        or module._forward_pre_hooks
        or _global_forward_hooks
        or _global_forward_pre_hooks
        or ("forward" in module.__dict__ and not is_own_forward(module, module.forward))
        or module._compiled_call_impl
        or type(module).__call__ is not nn.Module.__call__
    )


def are_idle(hooks: Iterable[object]) -> bool:
    """Transformers leaves behind the hooks that record outputs. They act only when it asks."""
    home = "transformers.utils.output_capturing"
    collector = getattr(sys.modules.get(home), "_active_collector", None)
    is_off = collector is not None and not collector.get()
    return is_off and all(patches.is_from(hook, home) for hook in hooks)


def is_own_forward(module: nn.Module, value: object) -> bool:
    """Older releases leave this behind instead."""
    return type(value) is MethodType and value == MethodType(type(module).forward, module)


def shortcut_for(module: nn.Module) -> Any:
    """What a block may run in place of a child, which may be hooked or patched at any time."""
    replacement: Any = module.__dict__.get(ATTRIBUTE)
    is_ours = replacement and FORWARD_OF.get(type(module)) is type(module).forward
    return (
        replacement
        if is_ours and not is_watched(module) and replacement.holds_for(module)
        else None
    )
