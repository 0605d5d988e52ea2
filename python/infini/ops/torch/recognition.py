"""Which replacement a module gets. None goes by a name or by source text, so no release matters."""

import sys
from typing import Any

from infini.ops.torch import attention_blocks, blocks, padding, patches, probes, sharding
from infini.ops.torch.quantised import Quantised
from infini.ops.torch.replacement import PLAIN_TENSORS, Left, Replacement, settings_of
from torch import Tensor, nn


def is_model(cls: type) -> bool:
    library = sys.modules.get("transformers.modeling_utils")
    return issubclass(cls, getattr(library, "PreTrainedModel", ()))


def recognise(module: nn.Module, stock: Any) -> Replacement:
    """Raises `Left`, with the reason."""
    # Transformers saves, and looks up, a model's class.
    if stock.forward is nn.Module.forward or is_model(stock):
        raise Left("it only holds its parts" if module._modules else "it computes nothing")
    try:
        found = attention_blocks.recognise(stock) or prove(module, stock)
    except Left:
        if padding.MARK not in vars(module):
            raise
        found = None
    except patches.Patched as patch:
        raise Left(patch) from None
    found = padding.Unpadded(stock, found) if padding.MARK in vars(module) else found
    assert found
    if not found.supported:
        raise Left(f"this build lacks one of {', '.join(found.operators)}")
    return found


def prove(module: nn.Module, stock: Any) -> Replacement:
    """For what goes around the stock code, which must then have no effect but its result."""
    patches.call_of(stock)
    if not patches.is_from(patches.unwrap(stock.forward), "torch.nn", "transformers"):
        raise Left("its forward is user code, which is never bypassed")
    originals = patches.originals_of(stock)
    if patch := patches.patch_to(originals):
        raise Left(patch)
    check_weights(module)
    settings = settings_of(module)
    found = None
    if not module._buffers and not any(isinstance(one, Tensor) for one in settings.values()):
        found = probes.recognise_layer(module, stock) or blocks.recognise(module, stock)
    if found is None:
        raise Left(blocks.NOTHING_TO_FUSE if module._modules else "we have no kernel for it")
    found.originals = originals
    found.helpers = tuple(
        name for owner, name, _ in originals if owner is stock and name != "forward"
    )
    if stock.forward is not nn.Linear.forward:
        # Transformers notes things of its own in private attributes.
        found.assumed = {name: settings[name] for name in settings if not name.startswith("_")}
    return found


def check_weights(module: nn.Module) -> None:
    if (
        isinstance(module, nn.Linear | nn.modules.conv._ConvNd)
        and "weight" not in module._parameters
    ):
        raise Left("its weight is computed at each call")
    for name, value in module.named_parameters(recurse=False):
        is_known = type(value) in (*PLAIN_TENSORS, Quantised) or sharding.is_sharded(value)
        if not is_known or not value.is_floating_point():
            raise Left(f"its {name} is not a plain floating-point tensor")
