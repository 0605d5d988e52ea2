"""Which weights of a model are quantised, and how they come back."""

import collections
import contextlib
import weakref
from typing import Any

import torch
from infini import ops
from infini.ops.torch import sharding
from infini.ops.torch.layers import Experts, Projection
from infini.ops.torch.quantised import Quantised, as_floats, quantise
from infini.ops.torch.replacement import FLOATS, replacement_of
from torch import Tensor, nn

# A pack pads to this many columns. What has fewer is a classifier or a router, and sensitive.
MIN_SIZE = 32
# Shorter tables are of positions, which models slice rather than look up.
MIN_VOCABULARY = 8192
# For rows that are no multiple of 256.
WITH_SMALLER_BLOCKS = {"q4_k": "q4_0", "q6_k": "q8_0"}


def check(model: nn.Module, format: str, activations: str) -> None:
    """Before anything is changed. A pack has the words for a wrong option."""
    for name, weight in model.named_parameters():
        if not weight.is_cpu or sharding.is_sharded(weight):
            place = "sharded" if weight.is_cpu else f"on {weight.device}"
            raise ValueError(
                f"accelerate: {name} is {place}; quantization needs unsharded weights on the CPU"
            )
    ops.PackedWeight(
        torch.zeros(1, 256, dtype=torch.float32, device="cpu"), True, format, activations
    )


def owners_in(model: nn.Module) -> list[list[tuple[Any, str]]]:
    """For each parameter, the modules that have it, and under which name."""
    owners = collections.defaultdict(list)
    for module in model.modules():
        for name, weight in module.named_parameters(recurse=False, remove_duplicate=False):
            owners[id(weight)].append((module, name))
    return list(owners.values())


def orientation(module: nn.Module, name: str) -> bool | None:
    """The `trans_b` of a pack that the module can use."""
    replacement = replacement_of(module)
    if type(replacement) is Projection and name == "weight":
        return replacement.is_transposed
    is_table = isinstance(module, nn.Embedding) and module.num_embeddings >= MIN_VOCABULARY
    return True if type(replacement) is Experts or (is_table and module.max_norm is None) else None


def quantise_model(model: nn.Module, format: str, activations: str) -> None:
    """One weight at a time, so that memory only falls."""
    for owners in owners_in(model):
        weight = getattr(*owners[0])
        orientations = {orientation(*owner) for owner in owners} - {None}
        if len(orientations) != 1 or type(weight) not in (nn.Parameter, Quantised):
            continue
        if weight.dtype not in FLOATS or min(weight.shape[-2:]) < MIN_SIZE:
            continue
        trans_b = bool(orientations.pop())
        chosen = format.lower()
        if weight.shape[-1 if trans_b else -2] % 256:
            chosen = WITH_SMALLER_BLOCKS.get(chosen, chosen)
        if type(weight) is Quantised:
            pack = weight.key.matrix.pack
            if (pack.format, pack.activations) == (chosen, activations):
                continue
            weight = as_floats(weight)
        # Rows that are no whole blocks, or values that the format can't hold, stay as they are.
        with contextlib.suppress(ValueError), torch.inference_mode(weight.is_inference()):
            weight = quantise(weight, trans_b, chosen, activations)
            for module, name in owners:
                module._parameters[name] = weight
                if save_values not in module._state_dict_hooks.values():
                    module._register_state_dict_hook(save_values)


def restore_model(model: nn.Module) -> None:
    for owners in owners_in(model):
        weight = getattr(*owners[0])
        if type(weight) is Quantised:
            values = as_floats(weight)
            for module, name in owners:
                module._parameters[name] = values
    for module in model.modules():
        hooks = module._state_dict_hooks
        for number in [number for number, hook in hooks.items() if hook is save_values]:
            del hooks[number]


def save_values(module: nn.Module, state: dict[str, Any], prefix: str, _: object) -> None:
    """Files need tensors with memory. Tied weights get the same one, by which savers know them."""
    for name in module._parameters:
        weight = state.get(prefix + name)
        if type(weight) is Quantised and not isinstance(weight, nn.Parameter):
            matrix = weight.key.matrix
            pack, reference = matrix.saved
            values: Tensor | None = reference() if pack is matrix.pack else None
            if values is None:
                # PyTorch refuses a write to an inference tensor, and this one's would be lost.
                with torch.inference_mode():
                    values = weight.value()
                matrix.saved = matrix.pack, weakref.ref(values)
            state[prefix + name] = values
