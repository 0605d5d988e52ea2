"""Where a provider differs from our own CPU kernels, as docs/platforms.md states it.

Each module here has `of(operator, platform, provider)`, which gives None for others' providers.
"""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class Limits:
    declined_dtypes: tuple = ()
    # Given a dtype's name and `approximate`: whether the accuracy and bits are a vendor's.
    runs_vendor_gelu: Callable = lambda dtype, approximate: False
    # Whether an element's bits may depend on its position and the layout.
    bits_follow_layout: bool = False
    # Whether a value within a factor of 8 of the largest may overflow on the way.
    overflows_early: bool = False
    declined_activations: tuple = ()
    # The error of a fused "gelu_tanh" in 16 bits, as a share of its argument's size.
    fused_gelu_error: float = 0


def of(operator, platform, provider):
    for module in pkgutil.iter_modules(__path__):
        found = importlib.import_module(f"{__name__}.{module.name}").of(
            operator, platform, provider
        )
        if found:
            return found
    return Limits()
