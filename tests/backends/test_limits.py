"""What the other tests leave out for a provider, it does decline."""

import numpy as np
import pytest
from harness.arrays import FLOATS, INTEGERS


def test_exactly_the_documented_dtypes_are_declined(operator):
    for dtype in FLOATS + (INTEGERS if operator.name == "add" else []):
        x, out = np.ones((2, 2), dtype), np.ones((2, 2), dtype)
        arguments = x, "tanh" if operator.name == "gelu" else x, out
        if operator.takes(dtype):
            operator.run(*arguments)
        else:
            with pytest.raises(NotImplementedError, match="declines"):
                operator.run(*arguments)
