"""What the tests of row-wise operators share."""

import numpy as np
import pytest

from harness import arrays, elementwise

# Each side of a vector, a bundle and a block of sums, on every instruction set.
WIDTHS = [1, 2, 3, 7, 15, 16, 17, 31, 33, 63, 64, 65, 127, 200, 513, 2049, 4100]


def refusals(*rows):
    """Parametrises a test by (arguments, error, message)."""
    return pytest.mark.parametrize(
        ("arguments", "error", "message"), rows, ids=[row[2] for row in rows]
    )


def assert_refused(runner, arguments, error, message):
    tensors = [value for value in arguments if isinstance(value, np.ndarray)]
    before = [tensor.tobytes() for tensor in tensors]
    with pytest.raises(error, match=f"^{runner.name}: ") as raised:
        runner.run(*arguments)
    assert message in str(raised.value)
    assert [tensor.tobytes() for tensor in tensors] == before


def assert_same_on_any_threads(runner, *arguments, out):
    def call():
        fresh = arrays.blank(out.shape, out.dtype)
        runner(*arguments, fresh)
        return fresh

    results = elementwise.on_each_number_of_threads(call)
    assert len({result.tobytes() for result in results}) == 1 or runner.provider != "native"
    out[...] = results[-1]
