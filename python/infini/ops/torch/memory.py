"""Memory that suits our kernels."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch._C._dynamo import guards

# What PyTorch's compiled code allocates with. A product leaves the caches cold, and then the way
# through the dispatcher takes longer than a norm does.
empty_on_cpu: Callable[..., Tensor] | None = getattr(guards, "_empty_strided_cpu", None)


@functools.lru_cache(256)
def contiguous_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1]
    for size in reversed(shape[1:]):
        strides.insert(0, strides[0] * max(size, 1))
    return tuple(strides[: len(shape)])


def empty(like: Tensor, *shape: int) -> Tensor:
    """`like.new_empty(shape)`"""
    if empty_on_cpu is not None and like.is_cpu:
        return empty_on_cpu(shape, contiguous_strides(shape), like.dtype)
    return like.new_empty(shape)


def allocator_for(device: torch.device) -> Callable[..., Tensor]:
    """It takes a shape, strides and a dtype."""
    if empty_on_cpu is not None and device.type == "cpu":
        return empty_on_cpu
    return lambda *layout: torch.empty_strided(*layout[:2], dtype=layout[2], device=device)


def empty_like(x: Tensor) -> Tensor:
    """With `x`'s order of strides, as an element-wise operator's result has."""
    return empty(x, *x.shape) if x.is_contiguous() else torch.empty_like(x)


def move_parameters(model: nn.Module, all_mapped: bool = False) -> None:
    """Moves weights that operators would refuse for their address, or all that are mapped.

    Transformers maps a checkpoint into memory, and in some, GPT-2's among them, the data starts at
    an odd offset. The mapping is released once every such weight has moved.
    """
    moved: dict[object, Tensor] = {}
    for weight in model.parameters():
        has_address = (
            type(weight) is nn.Parameter and weight.is_cpu and weight.layout == torch.strided
        )
        if has_address and (
            weight.data_ptr() % weight.itemsize
            or (all_mapped and not weight.untyped_storage().resizable())
        ):
            view = weight.data_ptr(), weight.dtype, weight.shape, weight.stride()
            if view not in moved:
                with torch.inference_mode(weight.is_inference()):
                    moved[view] = weight.detach().clone()
            weight.data = moved[view]
