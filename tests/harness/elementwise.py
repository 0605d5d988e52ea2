"""What the tests of the element-wise and data-moving operators share."""

import math
import mmap

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from infini import ops

from harness import arrays

EVERY_DTYPE = [*arrays.FLOATS, *arrays.INTEGERS, "bool"]
# These operators share the engine that Add's and GELU's tests draw many more layouts for.
few_examples = settings(max_examples=25)


def values(shape, dtype, seed=0):
    if dtype == "bool":
        return np.array(arrays.random(shape, "float32", seed) > 0)
    return arrays.random(shape, dtype, seed)


def dtypes(runner, names):
    return st.sampled_from([name for name in names if runner.takes(name)])


@st.composite
def shapes(draw, least_rank=0):
    outer = draw(st.lists(st.integers(0, 4), max_size=2))
    widths = st.sampled_from([1, 7, 16, 33, 300])
    return (*outer, *draw(st.lists(widths, min_size=least_rank, max_size=1)))


def placed(data, array):
    """A copy in a drawn layout, among guards."""
    return arrays.place(array, data.draw(arrays.layouts(array.ndim)))


def output(data, shape, dtype):
    return placed(data, arrays.blank(shape, dtype))


def assert_same_bits(actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(arrays.bits(actual), arrays.bits(expected), strict=True)


def only_on_the_cpu(runner):
    if (runner.device.platform, runner.provider) != ("cpu", "native"):
        pytest.skip("only our CPU kernels promise this")


def on_each_number_of_threads(call):
    """What `call` returns with each."""
    if not hasattr(ops, "set_num_threads"):  # A build without the CPU back end.
        return [call()]
    results = []
    try:
        for count in (1, 2, 7):
            ops.set_num_threads(count)
            results.append(call())
    finally:
        ops.set_num_threads(0)
    return results


def on_any_number_of_threads(call):
    """The array that `call` returns, which must have the same bits however many threads run."""
    results = on_each_number_of_threads(call)
    for result in results[1:]:
        assert_same_bits(result, results[0])
    return results[0]


def far_apart(array):
    """A copy whose slices are 2^31 elements apart, in memory that is never touched between them."""
    step = (2**31 + math.prod(array.shape[1:])) * array.itemsize
    memory = mmap.mmap(-1, step * len(array))
    view = np.ndarray(array.shape, array.dtype, memory, 0, (step, *array.copy().strides[1:]))
    view[...] = array
    return view
