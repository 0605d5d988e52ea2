"""Runs a model with and without our kernels, and compares."""

import collections
import contextlib
import copy
import dataclasses
import math
import time
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from infini.ops.torch import classes, padding
from infini.ops.torch.models import accelerate, restore
from torch import Tensor, nn

PREFIX = "infini.ops."
TABLES = ("_parameters", "_state_dict_hooks")
RUNS, SECONDS = 3, 0.5


@dataclasses.dataclass(frozen=True)
class Verification:
    difference: float
    """The largest absolute difference in any output; infinite if only one side is finite."""
    magnitude: float
    """The largest absolute value in the original model's outputs."""
    speedup: float
    calls: dict[str, int]
    """How often each InfiniOps operator was called in one run."""

    def __str__(self) -> str:
        calls = ", ".join(f"{count} {name}" for name, count in self.calls.items())
        return (
            f"Largest difference: {self.difference:.2g}, in outputs of up to {self.magnitude:.2g}\n"
            f"Speed-up: {self.speedup:.2f}×\n"
            f"Calls that reached our kernels: {sum(self.calls.values())}{calls and f' ({calls})'}"
        )


def verify(model: nn.Module, inputs: Any, **options: Any) -> Verification:
    """Runs the model with and without `accelerate(model, **options)`, and prints a comparison.

    `inputs` is a mapping of keyword arguments, a tuple of arguments, or one argument. The model is
    left as it was. If it is already quantised, both runs use the rounded weights.
    """
    with torch.no_grad():
        with preserved(model):
            expected, stock_seconds = measure(restore(model), inputs)
        with preserved(model):
            results, seconds = measure(accelerate(model, **options), inputs)
            with torch.autograd.profiler.profile() as profile:
                run(model, inputs)
            skips = any(padding.MARK in vars(module) for module in model.modules())
    names = (event.name for event in profile.function_events)
    calls = collections.Counter(one.removeprefix(PREFIX) for one in names if one.startswith(PREFIX))
    mask = inputs.get("attention_mask") if skips and isinstance(inputs, Mapping) else None
    difference = magnitude = 0.0
    for ours, theirs in zip(results, expected, strict=True):
        if mask is not None and ours.ndim == 3 and ours.shape[:2] == mask.shape:
            ours, theirs = ours[mask.bool()], theirs[mask.bool()]
        if ours.numel():
            ours, theirs = ours.double(), theirs.double()
            is_same = (ours == theirs) | (ours.isnan() & theirs.isnan())
            gaps = (ours - theirs).abs().nan_to_num(math.inf, math.inf).masked_fill(is_same, 0)
            difference = max(difference, float(gaps.max()))
            magnitude = max(magnitude, float(theirs.abs().nan_to_num(0, 0).max()))
    outcome = Verification(
        difference, magnitude, stock_seconds / seconds, dict(calls.most_common())
    )
    print(outcome)
    return outcome


@contextlib.contextmanager
def preserved(model: nn.Module) -> Iterator[None]:
    def state_of(module: nn.Module) -> dict[str, Any]:
        tables = {name: copy.copy(vars(module)[name]) for name in TABLES}
        return {
            name: value for name, value in vars(module).items() if name.startswith("_infini")
        } | tables

    states = [(module, type(module), state_of(module)) for module in model.modules()]
    # In training mode, a run draws random numbers and updates statistics.
    training = (module for module in model.modules() if module.training)
    buffers = [(one, one.clone()) for module in training for one in module.buffers(recurse=False)]
    devices = list({one.device for one in model.parameters() if not (one.is_cpu or one.is_meta)})
    try:
        with torch.random.fork_rng(devices, device_type=devices[0].type if devices else "cuda"):
            yield
    finally:
        for buffer, values in buffers:
            if buffer.layout == torch.strided and not torch.equal(buffer, values):
                buffer.copy_(values)
        for module, cls, state in states:
            classes.set_class(module, cls)
            for name in [name for name in vars(module) if name.startswith("_infini")]:
                del vars(module)[name]
            vars(module).update(state)


def run(model: nn.Module, inputs: Any) -> tuple[Any, float]:
    inputs = copy.deepcopy(inputs)  # A run may write to them, as it does to a cache.
    args, kwargs = (inputs if type(inputs) is tuple else (inputs,)), {}
    if isinstance(inputs, Mapping):
        args, kwargs = (), dict(inputs)
    start = time.perf_counter()
    return model(*args, **kwargs), time.perf_counter() - start


def measure(model: nn.Module, inputs: Any) -> tuple[list[Tensor], float]:
    """The outputs, and the shortest time."""
    outputs, times = tensors_in(run(model, inputs)[0]), list[float]()
    if not outputs:
        raise ValueError("verify: the model's result has no tensor to compare")
    while len(times) < RUNS or (sum(times) < SECONDS and len(times) < 100):
        times.append(run(model, inputs)[1])
    return outputs, min(times)


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [tensor for item in items for tensor in tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []
