"""The class that an accelerated module has: its stock class with another `forward`.

Only the class changes. Parameters, buffers, children and hooks stay where they are, which is why
saving, loading, tying, moving and copying need nothing from us.
"""

import functools
from typing import Any

from infini.ops.torch import attention_setting, patches
from infini.ops.torch.patches import are_in_place
from infini.ops.torch.recognition import recognise
from infini.ops.torch.replacement import (
    ORIGINALS_OF,
    REPLACEMENT_OF,
    Replacement,
    can_run,
    can_trace,
)
from torch import nn
from torch.compiler import is_compiling


def accelerated_class(stock: Any) -> Any:
    """The stock class itself if it has no replacement, or has been patched."""
    replacement = recognise(stock)
    return subclass(stock, replacement) if replacement and not patches.patch_to(stock) else stock


@functools.cache
def subclass(stock: Any, replacement: Replacement) -> Any:
    originals = patches.originals_of(stock)
    run, supported, refusals = replacement.run, replacement.supported, replacement.refusals

    @functools.wraps(stock.forward)
    def accelerated_forward(self: nn.Module, *args: Any, **kwargs: Any) -> Any:
        x: Any = args[0] if args else kwargs.get("hidden_states")
        if is_compiling():
            may_trace = len(args) == 1 and can_trace(x, supported) and are_in_place(originals)
            out = replacement.trace(self, x) if may_trace else None
            if out is not None:
                return out
        elif can_run(x, supported) and are_in_place(originals):
            try:
                return run(self, *args, **kwargs)
            except refusals:
                pass
        return stock.forward(self, *args, **kwargs)

    class Accelerated(stock):  # type: ignore[misc]
        forward = accelerated_forward

        def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
            return new_module, (stock,), self.__getstate__()

    # Transformers finds layers by the names of their classes.
    Accelerated.__name__ = Accelerated.__qualname__ = stock.__name__
    REPLACEMENT_OF[Accelerated] = replacement
    ORIGINALS_OF[Accelerated] = (*originals, (Accelerated, "forward", accelerated_forward))
    return Accelerated


def new_module(stock: Any) -> Any:
    """Pickles name this function, and may be loaded in a process that has accelerated nothing."""
    attention_setting.register()
    return stock.__new__(accelerated_class(stock))
