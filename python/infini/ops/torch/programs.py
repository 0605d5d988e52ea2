"""A trace as one Python function: all its checks, then nothing but allocations and kernels.

Each product pushes the interpreter out of the caches, so in decoding the Python between two
products costs about as much as they do.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from infini import ops
from infini.ops.torch import attention, memory, patches, rotary
from infini.ops.torch.layers import parameter
from infini.ops.torch.replacement import PLAIN_TENSORS, REFUSALS, Declined, is_watched
from infini.ops.torch.symbols import formulas
from infini.ops.torch.tracing import ACTIVATION, Step, Trace
from torch import Tensor, nn

TEMPLATE = """
def is_current(module):
    return {facts}

def program(module, x, args, kwargs):
    if not are_in_place(originals) or any(map(is_watched, parts)):
        raise Declined
    weights = operands(x, places)
    {sizes}_, = x.shape
    has_effects = False
    try:
        {steps}
    except REFUSALS:
        # Once a cache has been updated, the stock path can't start again.
        if has_effects:
            raise
        raise Declined from None
"""


def operands(x: Tensor, places: list[tuple[nn.Module, str, Any]]) -> list[Any]:
    """The live weights, each of which must have the shape that it was traced with."""
    weights = [parameter(module, name, x) for module, name, _ in places]
    for weight, (_, _, shape) in zip(weights, places, strict=True):
        if (None if weight is None else weight.shape) != shape:
            raise Outdated
        is_tensor = type(weight) in PLAIN_TENSORS
        if is_tensor and (weight.layout != torch.strided or weight.data_ptr() % weight.itemsize):
            raise Declined
    return weights


def require_like(tensor: Tensor, x: Tensor, shape: tuple[int, ...]) -> None:
    if tensor.is_nested or (tensor.shape, tensor.dtype) != (shape, x.dtype):
        raise Declined


class Outdated(Exception):
    """The block is no longer as it was traced."""


def buffers_in(source: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\bbuffer_\d+\b", source)))


def lines_for(steps: list[Step]) -> list[str]:
    """A result takes the place of an operand that dies; a buffer is freed after its last use."""
    users: dict[str, list[Step]] = {}
    for step in steps:
        for name in buffers_in(step.source):
            users.setdefault(name, []).append(step)
    lines: list[str] = []
    for step in reversed(steps):  # So that a product has its activation by its turn.
        source, own = step.source.replace(ACTIVATION, "None"), []
        spares = [one for one in step.spares if one.buffer.is_private]
        spare = next((one for one in spares if users[one.buffer.name][-1] is step), None)
        if step.out and spare is not None:
            spare.buffer.is_spoilt = False
            own.append(f"{step.out.name} = {spare!r}")
            first, *others = users[spare.buffer.name]
            is_fused = step.activation and ACTIVATION in first.source and len(others) == 1
            if is_fused:
                first.source = first.source.replace(ACTIVATION, repr(step.activation))
            source = "" if is_fused or step.is_copy else source
        elif step.out:
            shape, strides = formulas(step.out.layout.shape), formulas(step.out.layout.stride())
            own.append(f"{step.out.name} = empty({shape}, {strides}, dtype)")
        dead = [name for name in buffers_in(step.source) if users[name][-1] is step]
        lines[:0] = [*own, source, *(f"del {name}" for name in dead)]
    return [line for line in lines if line]


compiled = functools.lru_cache(256)(lambda text: compile(text, "<infini.ops.torch>", "exec"))


def build(trace: Trace, rank: int, device: torch.device) -> tuple[Callable[..., bool], Any]:
    """Whether the trace still holds for a block, and its program."""
    source = TEMPLATE.format(
        facts=" and ".join(trace.facts) or "True",
        sizes="".join(f"d{index}, " for index in range(rank - 1)),
        steps="\n        ".join([*trace.preparations, *lines_for(trace.steps)]) or "pass",
    )
    names = {
        **trace.constants,
        **{one.__name__: one for one in (Declined, operands, require_like, is_watched)},
        "REFUSALS": REFUSALS,
        "angles_for": rotary.angles_for,
        "are_in_place": patches.are_in_place,
        "attend_into": attention.attend_into,
        "dtype": trace.dtype,
        "empty": memory.allocator_for(device),
        "functional": nn.functional,
        "places": trace.weights,
        "ops": ops,
        "originals": [(*place, value) for place, value in trace.originals.items()],
        "parts": list(dict.fromkeys(trace.parts)),
    }
    exec(compiled(source), names)
    # Left among their own globals, they would keep the block's parts alive in a cycle.
    return names.pop("is_current"), names.pop("program")  # type: ignore[return-value]
