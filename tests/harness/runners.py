"""An operator on one device and provider, called with NumPy arrays."""

import contextlib

import hypothesis
import numpy as np
import pytest
from infini import ops

from harness import devices, limits

# Stands for an operator that no chosen device and provider has.
ABSENT = object()
# These take only the calls that they exist for, so they run only where a test names them.
SPECIAL_PROVIDERS = ("cublaslt_gelu", "cudnn")


def flagged(cause):
    """For a call that a device runs to its end, and that raises the error flag."""
    return pytest.raises(ValueError, match=f"^an earlier call on .* met .*{cause}")


def arrays_in(values):
    for value in values:
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, list | tuple):
            yield from arrays_in(value)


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

    @property
    def refuses_bad_indices(self):
        return self.device.platform == "cpu"

    def takes(self, dtype):
        return np.dtype(dtype).name not in self.limits.declined_dtypes

    def __call__(self, *arguments, **keywords):
        """Leaves out a case that the provider declines for a dtype that its limits name."""
        try:
            return self.run(*arguments, **keywords)
        except NotImplementedError as error:
            given = arrays_in([*arguments, *keywords.values()])
            declined = [array.dtype for array in given if not self.takes(array.dtype)]
            if not declined or "declines" not in str(error):
                raise
        if hypothesis.currently_in_test_context():
            hypothesis.reject()
        return pytest.skip(f"{self.provider} declines {declined[0]}, as documented")

    def run(self, *arguments, **keywords):
        with contextlib.ExitStack() as stack:
            if self.isa:
                stack.callback(ops.cap_cpu_isa, ops.cpu_isa())
                ops.cap_cpu_isa(self.isa)
            mirror = stack.enter_context(devices.Mirror(self.device))
            keywords = {name: mirror(value) for name, value in keywords.items()}
            function = getattr(ops, self.name)
            result = function(*mirror(arguments), **keywords, implementation_index=self.index)
        ops.check_device_errors()
        return result


def float_isas():
    """The others differ from one of these only in their int8 kernels."""
    return [isa for isa in ops.cpu_isas() if not isa.endswith(("_vnni", "_dot", "_i8mm"))]


def find(operators, chosen_devices, provider_names):
    found = []
    for device in chosen_devices:
        for operator, platform, index, provider in ops.providers():
            wanted = (
                provider in provider_names if provider_names else provider not in SPECIAL_PROVIDERS
            )
            if wanted and operator in operators and platform == device.platform:
                isas = float_isas() if (platform, provider) == ("cpu", "native") else [None]
                found += [Runner(operator, device, index, provider, isa) for isa in isas]
    return found
