"""What stands in for a kind of module's `forward`, and when it may."""

from collections.abc import Collection
from typing import Any, ClassVar, TypeVar

import torch
from infini import ops
from infini.ops.declarations import DECLARATIONS
from infini.ops.torch.patches import Originals, are_in_place
from torch import Tensor, nn
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks
from torch.utils._device import DeviceContext

# A subclass may mean anything by its values: quantised, sharded, fake.
PLAIN_TENSORS = (nn.Parameter, Tensor)
FLOATS = (torch.float32, torch.bfloat16, torch.float16)
# TorchScript is on its way out of PyTorch.
is_tracing = getattr(torch._C, "_is_tracing", lambda: False)


class Declined(Exception):
    """The stock path must run. Nothing has been changed."""


# Operators check their arguments before they write. What they refuse, PyTorch either takes or
# refuses in its own words.
REFUSALS: tuple[type[Exception], ...] = (Declined, TypeError, ValueError, NotImplementedError)


def supported_by(operators: Collection[str]) -> frozenset[tuple[str, torch.dtype]]:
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
        or is_under_function_mode()
    )


def can_run(x: Any, supported: frozenset[tuple[str, torch.dtype]]) -> bool:
    """Whether our kernels may take a module's input, in an eager call."""
    return (
        type(x) is Tensor
        and ("cpu" if x.is_cpu else x.device.type, x.dtype) in supported
        and not x.is_nested
        and is_plain_inference()
    )


def can_trace(x: Any, supported: frozenset[tuple[str, torch.dtype]]) -> bool:
    """The same under `torch.compile`."""
    return (
        type(x) is Tensor
        and (x.device.type, x.dtype) in supported
        and x.layout == torch.strided
        and not x.is_nested
        and not torch.is_grad_enabled()
        and not torch.is_autocast_enabled(x.device.type)
        and not is_under_function_mode()
    )


class Replacement:
    """It holds no state of a module: it reads the module's own attributes at each call."""

    description: ClassVar[str]
    operators: tuple[str, ...]
    refusals: ClassVar = REFUSALS
    """The errors from `run` after which the stock path runs."""

    def __init__(self) -> None:
        self.supported = supported_by(self.operators)

    def objection(self, module: Any) -> str | None:
        """Why this module, though of the right class, should be left alone."""
        return None

    def parts(self, module: Any) -> list[nn.Module]:
        """The children that `run` computes without calling them."""
        return []

    run: Any
    """Takes the module and the arguments of its `forward`."""

    def trace(self, module: Any, x: Tensor) -> Tensor | None:
        """`run` under `torch.compile`. None leaves it to the compiler, which can fuse it."""
        return None


# The classes that accelerated modules have.
REPLACEMENT_OF: dict[type, Replacement] = {}
ORIGINALS_OF: dict[type, Originals] = {}


def is_watched(module: nn.Module) -> bool:
    """Whether a call of this module does more than its class's `forward`."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or _global_forward_hooks
        or _global_forward_pre_hooks
        or "forward" in module.__dict__
        or module._compiled_call_impl
        or type(module).__call__ is not nn.Module.__call__
    )


def shortcut_for(module: nn.Module) -> Replacement | None:
    """What a block may run in place of a child, which may be hooked or patched at any time."""
    replacement = REPLACEMENT_OF.get(type(module))
    if replacement and not is_watched(module) and are_in_place(ORIGINALS_OF[type(module)]):
        return replacement
    return None


Kind = TypeVar("Kind", bound=Replacement)


def replacement_of_part(module: nn.Module, kind: type[Kind]) -> Kind:
    replacement = shortcut_for(module)
    if not isinstance(replacement, kind):
        raise Declined
    return replacement


def parameter(module: nn.Module, name: str) -> Any:
    """Several times faster than `module.weight`. Pruning moves a weight out of this table."""
    value = module._parameters.get(name, Declined)
    if value is not None and type(value) not in PLAIN_TENSORS:
        raise Declined
    return value
