"""Which attention function a transformers model is set to, and whether it may be ours."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any

from infini.ops.torch.attention import SUPPORTED, attend
from torch import nn

NAME = "infini_sdpa"


def register() -> None:
    """A program that has a model from transformers has imported it already."""
    if "transformers.modeling_utils" in sys.modules:
        from transformers import AttentionInterface, AttentionMaskInterface
        from transformers.masking_utils import sdpa_mask

        AttentionInterface.register(NAME, attend)
        AttentionMaskInterface.register(NAME, sdpa_mask)


def owners(model: nn.Module) -> Iterator[tuple[str, list[Any]]]:
    """Transformers' models in `model`, grouped by configuration, under the outermost's name."""
    groups: dict[int, tuple[str, list[Any]]] = {}
    if library := sys.modules.get("transformers.modeling_utils"):
        for name, module in model.named_modules():
            if isinstance(module, library.PreTrainedModel):
                groups.setdefault(id(module.config), (name, []))[1].append(module)
    yield from groups.values()


def names_sdpa(model: nn.Module) -> bool:
    try:
        return '"sdpa"' in inspect.getsource(sys.modules[type(model).__module__])
    except (OSError, TypeError):
        return False  # Typed at a prompt.


def objection(models: list[Any]) -> str | None:
    implementation = models[0].config._attn_implementation
    if not SUPPORTED:
        return "this build lacks scaled_dot_product_attention"
    if implementation != "sdpa":
        return f"it is set to {implementation!r} rather than 'sdpa'"
    if not any(model._can_set_attn_implementation() for model in models):
        return "the model does not use the attention interface"
    if any(
        names_sdpa(model) for model in models if type(model).__module__.startswith("transformers")
    ):
        return "the model's code treats 'sdpa' specially"
    return None


def is_chosen(config: Any) -> bool:
    # Asked the usual way, it goes through three functions of Python, in every layer.
    return bool(object.__getattribute__(config, "_attn_implementation_internal") == NAME)


def choose(models: list[Any], implementation: str) -> None:
    # The empty key is this configuration alone, without those nested in it.
    models[0].config._attn_implementation = {"": implementation}
