"""What `accelerate` did to a model."""

import collections
import dataclasses

from infini.ops.torch import classes, models, patches, recognition
from infini.ops.torch.layers import formats_in
from infini.ops.torch.replacement import FORWARD_OF, Left, is_own_forward, replacement_of
from torch import nn


@dataclasses.dataclass(frozen=True)
class Entry:
    kind: str
    """The name of the module's class."""
    detail: str
    """What runs in its place, or why it was left."""


@dataclasses.dataclass
class Report:
    """Every name in `named_modules()` is a key of either `replaced` or `left`."""

    replaced: dict[str, Entry] = dataclasses.field(default_factory=dict)
    left: dict[str, Entry] = dataclasses.field(default_factory=dict)

    def __str__(self) -> str:
        lines = []
        for heading, entries in (("Replaced:", self.replaced), ("Left, because:", self.left)):
            counts = collections.Counter(entries.values())
            lines += [heading] if counts else []
            lines += [f"{count:5} {one.kind}: {one.detail}" for one, count in counts.items()]
        return "\n".join(lines)


def report(model: nn.Module) -> Report:
    """Lists the modules that run on InfiniOps kernels at present, and why the others don't.

    It does not run the model, so a module counts as replaced unless its parent's methods show that
    it is never called. `verify` counts the calls that really happen.
    """
    result = Report()
    called = set(map(id, models.children_first(model, set())))
    for name, module in model.named_modules():
        try:
            if id(module) not in called:
                raise Left("it is not called: the layer around it uses its weights")
            result.replaced[name] = Entry(type(module).__name__, describe(module))
        except Left as reason:
            result.left[name] = Entry(type(module).__name__, str(reason))
    return result


def describe(module: nn.Module) -> str:
    replacement = replacement_of(module)
    if replacement is None:
        if isinstance(module, nn.Embedding) and formats_in(module):
            return f"embedding{formats_in(module)}"
        recognition.recognise(module, classes.stock_class(module))
        raise Left("it has not been accelerated")
    forward = vars(module).get("forward")
    is_reached = is_own_forward(module, forward) or classes.cells_with_forward(module)
    if (forward and not is_reached) or type(module).forward not in FORWARD_OF.values():
        raise Left("its forward has been replaced")
    if hidden := [name for name in replacement.helpers if name in vars(module)]:
        raise Left(f"its {hidden[0]} has been replaced")
    if not replacement.holds_for(module):
        raise Left(patches.patch_to(replacement.originals) or "its settings have changed")
    recognition.check_weights(module)
    weight = next(module.parameters(), None)
    if weight is not None and (weight.device.type, weight.dtype) not in replacement.supported:
        raise Left(f"we have no kernel for {weight.dtype} on {weight.device.type}")
    return replacement.describe(module)
