"""Argmax's results, on every device."""

import numpy as np
import pytest
from harness import arrays, rows
from harness.arrays import FLOATS, INTEGERS, output, place, random, take_result
from harness.elementwise import far_apart
from harness.refusals import assert_refused, refusals
from hypothesis import given, settings
from hypothesis import strategies as st


def assert_argmax(argmax, x, dim, keepdim=False):
    exact = x if x.dtype.name in INTEGERS else x.astype(np.float64)
    expected = np.argmax(exact, dim, keepdims=keepdim)
    out = output(expected.shape, "int64")
    argmax(x, dim, keepdim, out)
    np.testing.assert_array_equal(take_result(out), expected)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_every_dtype_and_width(argmax, dtype):
    for width in rows.WIDTHS:
        x = random((4, width), dtype, width)
        x[1] = -abs(x[1])
        x[2, -1] = x.max()
        assert_argmax(argmax, place(x), -1)


@settings(max_examples=80)
@given(data=st.data(), keepdim=st.booleans())
def test_the_first_of_equals_in_any_layout(argmax, data, keepdim):
    draw = data.draw
    shape = draw(st.permutations([*draw(st.lists(st.integers(1, 4), max_size=3)), 9]))
    values = arrays.small_integers(shape, draw(st.sampled_from(["float32", "bfloat16", "int8"])))
    dim = draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    expected = np.argmax(values.astype(np.float64), dim, keepdims=keepdim)
    out = output(expected.shape, "int64", draw(arrays.layouts(expected.ndim)))
    argmax(place(values, draw(arrays.layouts(len(shape)))), dim, keepdim, out)
    np.testing.assert_array_equal(take_result(out), expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_infinities_and_zeros(argmax, dtype):
    x = np.full((6, 1500), -np.inf, dtype)
    x[1, [3, 700, 1400]] = np.inf, np.nan, np.nan
    x[2, [600, 1499]] = np.inf
    x[3, [70, 71, 900]] = -0.0, 0.0, 0.0
    x[4, [0, 1]] = np.nan, 1
    x[5, 1499] = np.nan
    assert_argmax(argmax, x, 1)
    assert_argmax(argmax, x[:, ::-1], 1)
    assert_argmax(argmax, x, None)


@pytest.mark.parametrize("dtype", ["float16", "int8", "uint64"])
def test_the_first_of_equals_in_long_rows(argmax, dtype):
    x = np.zeros((4, 40_001), dtype)
    x[1, [20_000, 20_001, 39_000]], x[2, -1], x[3, [9, 33_000]] = 1, 2, (1, 2)
    for dim in (1, None):
        assert_argmax(argmax, place(x), dim)
        assert_argmax(argmax, x[:, :0:-1], dim)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_the_ends_of_the_integers(argmax, dtype):
    x = np.full((3, 21), np.iinfo(dtype).min, dtype)
    x[1, 7], x[2, [3, 20]] = x[0, 0] + 1, (np.iinfo(dtype).max - 1, np.iinfo(dtype).max)
    assert_argmax(argmax, x, 1)


@pytest.mark.parametrize("dim", [None, 0, -1])
@pytest.mark.parametrize("keepdim", [False, True])
def test_no_dimensions(argmax, dim, keepdim):
    out = output((), "int64")
    argmax(np.ones((), "float32"), dim, keepdim, out)
    assert take_result(out) == 0


def test_no_rows(argmax):
    assert_argmax(argmax, np.ones((0, 3), "float32"), 1)


@pytest.mark.big
def test_any_number_of_threads(argmax):
    x, out = random((9, 20_000), "bfloat16"), np.empty(9, "int64")
    rows.assert_same_on_any_threads(argmax, x, 1, False, out=out)
    np.testing.assert_array_equal(out, x.astype("float32").argmax(1))


@pytest.mark.parametrize("dim", [None, 0, 1])
def test_offsets_past_2_to_the_31(argmax, dim):
    assert_argmax(argmax, far_apart(random((3, 20), "float16")), dim)


X, OUT = np.ones((2, 4), "float32"), np.ones(2, "int64")


@refusals(
    ((X.astype("bool"), 1, False, OUT), TypeError, "input is bool"),
    ((X, -3, False, OUT), ValueError, "dim is -3; expected -2 to 1"),
    ((X, 1, True, OUT), ValueError, "out is [2]; expected [2, 1]"),
    ((X, 1, False, OUT.astype("int32")), TypeError, "out is int32; expected int64"),
    ((X[:, :0], 1, False, OUT), ValueError, "input is [2, 0]; expected at least one element"),
    ((X[:0], None, False, OUT[0, ...]), ValueError, "input is [0, 4]; expected at least one"),
)
def test_refusals(argmax, arguments, error, message):
    assert_refused(argmax, error, message, *arguments)
