"""Bad values that reach the PyTorch provider's kernels on the CPU, which would refuse them first.

They arrive as another thread's would: after the checks, during the call.
"""

import contextlib
import importlib

import pytest


@contextlib.contextmanager
def arriving_late(arrays, cause):
    """The arrays hold zeros until the provider first reads a tensor, which it does by `expand`."""
    torch = importlib.import_module("torch")
    pending = [(array, array.copy()) for array in arrays]
    for array in arrays:
        array[...] = 0

    def expand(tensor, size, *, implicit=False):
        while pending:
            array, values = pending.pop()
            array[...] = values
        added = len(size) - tensor.dim()
        shape, strides = [1] * added + list(tensor.shape), [0] * added + list(tensor.stride())
        size = [old if new == -1 else new for old, new in zip(shape, size, strict=True)]
        strides = [s * (old == new) for s, old, new in zip(strides, shape, size, strict=True)]
        return tensor.as_strided(size, strides)

    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("expand", expand, "CPU")
        with pytest.raises(ValueError, match=f"an argument changed during the call, .*{cause}"):
            yield
