"""Products on the local shards of `DTensor`s. The collectives around them stay the caller's."""

import sys
from typing import Any

import torch
from infini import ops
from infini.ops.torch.memory import contiguous_strides, empty
from infini.ops.torch.replacement import Declined


def is_sharded(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("torch.distributed.tensor"), "DTensor", None)


def linear(x: Any, weight: Any, bias: Any) -> Any:
    """With the weight split by outputs or, without a bias, by inputs."""
    from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

    given = [one for one in (x, weight, bias) if one is not None]
    if not all(is_sharded(one) and one.device_mesh == x.device_mesh for one in given):
        raise Declined
    placements, last = [one.placements for one in given], Shard(x.ndim - 1)
    result: Any = last
    if placements == [(last,), (Shard(1),)]:
        result = Partial()
    elif placements != [(Replicate(),), (Shard(0),), (Shard(0),)][: len(given)]:
        raise Declined
    rows, matrix = x.to_local(), weight.to_local()
    out = empty(rows, *rows.shape[:-1], len(matrix))
    ops.linear(rows, matrix, None if bias is None else bias.to_local(), out)
    shape = (*x.shape[:-1], weight.shape[0])
    return DTensor.from_local(
        out, x.device_mesh, [result], shape=torch.Size(shape), stride=contiguous_strides(shape)
    )
