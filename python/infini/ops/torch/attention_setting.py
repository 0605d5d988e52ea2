"""Which attention function a transformers model calls, and whether it is ours.

A model names its function in its configuration, which other models may share and the user's code
may read. So that stays "sdpa": we register under that name, and serve the modules that we marked.
"""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from infini.ops.torch import patches
from infini.ops.torch.attention import MARK, SUPPORTED, Attention
from torch import nn


def register() -> None:
    """A program that has a model from transformers has imported it already."""
    if library := sys.modules.get("transformers.modeling_utils"):
        function = library.AttentionInterface()["sdpa"]
        if SUPPORTED and is_stock(function):
            with contextlib.suppress(patches.Patched):
                library.AttentionInterface.register("sdpa", Attention(function))


def is_stock(function: Any) -> bool:
    home = "transformers.integrations.sdpa_attention"
    return patches.is_from(function, home) and not patches.is_wrapper(function)


def mark(module: nn.Module) -> None:
    """Whatever looks up an attention function has a configuration to find its name in."""
    if hasattr(vars(module).get("config"), "_attn_implementation"):
        vars(module)[MARK] = True


def unmark(module: nn.Module) -> None:
    vars(module).pop(MARK, None)


def our_function(module: Any) -> Attention | None:
    """The function that this module's stock `forward` would look up, if that is ours."""
    # Asked the usual way, it goes through three functions of Python, in every layer.
    if object.__getattribute__(module.config, "_attn_implementation_internal") != "sdpa":
        return None
    functions = sys.modules[type(module).forward.__module__].ALL_ATTENTION_FUNCTIONS
    function = functions.get_interface("sdpa", None)
    return function if type(function) is Attention else None


def owners(model: nn.Module) -> Iterator[tuple[str, list[Any]]]:
    """Transformers' models in `model`, grouped by configuration, under the outermost's name."""
    groups: dict[int, tuple[str, list[Any]]] = {}
    if library := sys.modules.get("transformers.modeling_utils"):
        for name, module in model.named_modules():
            if isinstance(module, library.PreTrainedModel):
                groups.setdefault(id(module.config), (name, []))[1].append(module)
    yield from groups.values()


def objection(models: list[Any]) -> str | None:
    """Why the attention of these models, which share a configuration, is not ours."""
    implementation = models[0].config._attn_implementation
    if not SUPPORTED:
        return "this build lacks scaled_dot_product_attention"
    if implementation != "sdpa":
        return f"it is set to {implementation!r} rather than 'sdpa'"
    if not any(model._can_set_attn_implementation() for model in models):
        return "the model does not use the attention interface"
    if not any(MARK in vars(model) for model in models):
        return "it has not been accelerated"
    function = sys.modules["transformers.modeling_utils"].ALL_ATTENTION_FUNCTIONS["sdpa"]
    if type(function) is not Attention or not patches.are_in_place(function.originals):
        return "the function for 'sdpa' has been replaced or patched"
    return None
