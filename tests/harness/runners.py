"""An operator on one device and provider, called with NumPy arrays."""

import contextlib

import numpy as np
import pytest
from infini import ops

from harness import devices, limits

# Stands for an operator that no chosen device and provider has.
ABSENT = object()


class Runner:
    def __init__(self, operator, device, index, provider, isa=None):
        self.name = operator
        self.device = device
        self.index = index
        self.provider = provider
        self.isa = isa
        self.limits = limits.of(operator, device.platform, provider)

    def __str__(self):
        return f"{self.name}-{self.device.platform}-{self.isa or self.provider}"

    def takes(self, dtype):
        return np.dtype(dtype).name not in self.limits.declined_dtypes

    def __call__(self, *arguments, **keywords):
        first = arguments[0]
        if not isinstance(first, np.ndarray) or self.takes(first.dtype):
            return self.run(*arguments, **keywords)
        with pytest.raises(NotImplementedError, match="declines"):
            self.run(*arguments, **keywords)
        return pytest.skip(f"{self.provider} declines {first.dtype}, as documented")

    def run(self, *arguments, **keywords):
        with contextlib.ExitStack() as stack:
            if self.isa:
                stack.callback(ops.cap_cpu_isa, ops.cpu_isa())
                ops.cap_cpu_isa(self.isa)
            if self.device.platform != "cpu":
                mirror = stack.enter_context(devices.Mirror(self.device))
                arguments = [mirror(value) for value in arguments]
                keywords = {name: mirror(value) for name, value in keywords.items()}
            function = getattr(ops, self.name)
            return function(*arguments, **keywords, implementation_index=self.index)


def find(operators, chosen_devices, provider_names):
    found = []
    for device in chosen_devices:
        for operator, platform, index, provider in ops.providers():
            wanted = operator in operators and (not provider_names or provider in provider_names)
            if wanted and platform == device.platform:
                isas = ops.cpu_isas() if (platform, provider) == ("cpu", "native") else [None]
                found += [Runner(operator, device, index, provider, isa) for isa in isas]
    return found
