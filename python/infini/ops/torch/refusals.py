"""What `torch.ops.infini` must refuse itself, as the call would never reach the operator."""

from collections.abc import Iterator
from typing import Any

import torch
from infini.ops.declarations import Declaration
from torch.autograd import forward_ad

Arguments = dict[str, Any]


def tensors_in(arguments: Arguments) -> Iterator[tuple[str, torch.Tensor]]:
    for name, value in arguments.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, torch.Tensor):
                yield name, item


def refuse_derivatives(operator: str, arguments: Arguments) -> None:
    """A compiled graph or a `torch.func` transform would otherwise take them for zero."""
    for name, tensor in tensors_in(arguments):
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{operator}: {name}: it requires grad, and no gradient is recorded here; call "
                "under torch.no_grad() or torch.inference_mode(), or pass tensor.detach()"
            )
        if forward_ad.unpack_dual(tensor).tangent is not None:  # type: ignore[no-untyped-call]
            raise ValueError(f"{operator}: {name}: it has a tangent, which would be lost")


def refuse_results_from_meta(declaration: Declaration, arguments: Arguments) -> None:
    """One meta tensor sends the whole call to the kernel that computes nothing."""
    parameters = (one for overload in declaration.overloads for one in overload.parameters)
    written = {one.name for one in parameters if one.role in ("output", "inout")}
    tensors = list(tensors_in(arguments))
    meta = next((name for name, tensor in tensors if tensor.is_meta), None)
    for name, tensor in tensors if meta else ():
        if name in written and not tensor.is_meta:
            raise ValueError(
                f"{declaration.name}: {meta} is on meta, but {name} is on {tensor.device}"
            )
