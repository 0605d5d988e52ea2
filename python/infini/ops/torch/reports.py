"""What `accelerate` did to a model."""

import collections
import dataclasses

from infini.ops.torch import attention_setting, models
from infini.ops.torch.recognition import recognise
from infini.ops.torch.replacement import REPLACEMENT_OF
from torch import nn


@dataclasses.dataclass(frozen=True)
class Entry:
    kind: str
    """The name of the module's class, or "attention"."""
    detail: str
    """What runs in its place, or why it was left."""


@dataclasses.dataclass
class Report:
    """Keys are the names of `named_modules()`; "NAME:attention" is a model's attention function."""

    replaced: dict[str, Entry] = dataclasses.field(default_factory=dict)
    left: dict[str, Entry] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        lines = []
        for heading, entries in (("Replaced:", self.replaced), ("Left:", self.left)):
            counts = collections.Counter(entries.values())
            lines += [heading] if counts else []
            lines += [f"{count:5} {one.kind}: {one.detail}" for one, count in counts.items()]
        return "\n".join(lines)


def report(model: nn.Module) -> Report:
    """What runs on our kernels, and what does not and why. Mere containers are left out."""
    result = Report()
    for name, owners in attention_setting.owners(model):
        if reason := attention_setting.objection(owners):
            result.left[f"{name}:attention"] = Entry("attention", reason)
        else:
            result.replaced[f"{name}:attention"] = Entry(
                "attention", "scaled_dot_product_attention"
            )
    for name, module in model.named_modules():
        cls = type(module)
        if replacement := REPLACEMENT_OF.get(cls):
            result.replaced[name] = Entry(cls.__name__, replacement.description)
        elif not module._modules or module._parameters or any(map(recognise, cls.__mro__)):
            reason = models.objection(module) or "it has not been accelerated"
            result.left[name] = Entry(cls.__name__, reason)
    return result
