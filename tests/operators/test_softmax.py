"""The results of softmax and causal_softmax, on every device."""

import ml_dtypes
import numpy as np
import pytest
from harness import arrays, references, rows
from harness.arrays import FLOATS, HALVES, output, place, random, take_result
from harness.elementwise import far_apart
from harness.refusals import assert_refused, refusals
from hypothesis import given, settings
from hypothesis import strategies as st


def assert_softmax(out, x, dim=-1):
    x = x.astype(np.float64)
    with np.errstate(invalid="ignore"):
        expected = references.softmax(x, dim)
    computing = np.maximum(expected, 1e-12) * (1e-13 if out.itemsize == 8 else 8e-6)
    allowed = computing + arrays.rounding_error(expected, out.dtype)
    arrays.assert_within(out, expected, np.where(x == -np.inf, 0, allowed))


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
def test_every_width(softmax, dtype):
    for width in rows.WIDTHS:
        # A row far below zero shows any padding that counts as an element.
        x = (random((3, width), "float64") * [[1], [8], [1]] + [[0], [900], [-900]]).astype(dtype)
        out = output(x.shape, dtype)
        softmax(place(x), -1, None, out)
        assert_softmax(take_result(out), x)


@settings(max_examples=60)
@given(data=st.data())
def test_any_dim_layout_and_dtype(softmax, data):
    draw = data.draw
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS if softmax.takes(dtype)]))
    shape = draw(st.permutations([*draw(st.lists(st.integers(1, 4), max_size=3)), 70]))
    dim = draw(st.integers(-len(shape), len(shape) - 1))
    values = random(shape, dtype)
    x = place(values, draw(arrays.layouts(len(shape))))
    out_dtype = draw(st.sampled_from([None, dtype] + ["float32"] * (dtype in HALVES)))
    out = output(shape, out_dtype or dtype, draw(arrays.layouts(len(shape))))
    if out.dtype == x.dtype and draw(st.booleans()):
        out = x
    softmax(x, dim, out_dtype and np.dtype(out_dtype), out)
    assert_softmax(take_result(out), values, dim)


@pytest.mark.parametrize("dtype", FLOATS)
def test_infinities_and_nan(softmax, dtype):
    x, out = random((7, 70), dtype), output((7, 70), dtype)
    largest = ml_dtypes.finfo(dtype).max
    x[0, ::3], x[1], x[2, 69], x[3, 5] = -np.inf, -np.inf, np.nan, np.inf
    x[4, 1], x[5], x[6, 0] = -largest, largest / 2, arrays.blank((), dtype)
    softmax(x, 1, None, out)
    with np.errstate(invalid="ignore"):
        assert_softmax(take_result(out), x)


@pytest.mark.parametrize("shape", [(70, 24), (3, 40_001)], ids=str)
@pytest.mark.parametrize("out_dtype", ["float16", "float32"])
def test_short_rows_and_long_ones_that_keep_rising(softmax, shape, out_dtype):
    x = (random(shape, "float32") + np.linspace(0, 9, shape[1])).astype("float16")
    x[1, : shape[1] * 9 // 10] = -np.inf
    out = output(shape, out_dtype)
    softmax(place(x), -1, np.dtype(out_dtype), out)
    assert_softmax(take_result(out), x)


def test_small_entries_keep_their_accuracy(softmax):
    x, out = np.linspace(3.3, -120, 5000, dtype="float32"), output(5000, "float32")
    softmax(x, 0, None, out)
    assert_softmax(take_result(out), x)


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 0)], ids=str)
def test_no_dimensions_or_no_elements(softmax, shape):
    out = output(shape, "float32")
    softmax(np.zeros(shape, "float32"), -1, None, out)
    arrays.assert_equal(take_result(out), 1)


@pytest.mark.big
@pytest.mark.parametrize("shape", [(101, 1030), (3, 128_000)], ids=str)
def test_any_number_of_threads(softmax, shape):
    x, out = random(shape, "float32"), np.empty(shape, "float32")
    rows.assert_same_on_any_threads(softmax, x, -1, None, out=out)
    assert_softmax(out, x)


def test_offsets_past_2_to_the_31(softmax):
    values = random((3, 20), "float16")
    for dim in (0, 1):
        x = far_apart(values)
        softmax(x, dim, None, x)
        assert_softmax(x, values, dim)


@settings(max_examples=40)
@given(data=st.data())
def test_causal_rows_end_at_the_diagonal(causal_softmax, data):
    draw = data.draw
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS if causal_softmax.takes(dtype)]))
    height, extra = draw(st.sampled_from([1, 3, 20])), draw(st.sampled_from([0, 1, 60]))
    shape = (*draw(st.lists(st.integers(1, 3), max_size=2)), height, height + extra)
    visible = np.tri(height, height + extra, extra, bool)
    values = random(shape, "float32")
    x = place(np.where(visible, values, np.nan).astype(dtype), draw(arrays.layouts(len(shape))))
    out = x if draw(st.booleans()) else output(shape, dtype, draw(arrays.layouts(len(shape))))
    causal_softmax(x, out)
    assert_softmax(take_result(out), np.where(visible, values, -np.inf).astype(dtype))


X, Y = np.ones((2, 4), "float32"), np.ones((2, 4), "float32")


@refusals(
    ((X.astype("int32"), 1, None, Y), TypeError, "input is int32"),
    ((X, 2, None, Y), ValueError, "dim is 2; expected -2 to 1"),
    ((X, 1, None, Y.T), ValueError, "out is [4, 2]; expected [2, 4]"),
    ((X.astype("float16"), 1, None, Y), TypeError, "out is float32; expected float16"),
    ((X, 1, np.dtype("float16"), Y), TypeError, "dtype is float16 and input is float32"),
    ((X, 1, None, X[:, ::-1]), ValueError, "out overlaps input"),
)
def test_softmax_refuses(softmax, arguments, error, message):
    assert_refused(softmax, error, message, *arguments)


@refusals(
    ((X.T, Y.T), ValueError, "input is [4, 2]; expected no more rows than columns"),
    ((X[0], Y[0]), ValueError, "input is [4]; expected rank 2 or more"),
)
def test_causal_softmax_refuses(causal_softmax, arguments, error, message):
    assert_refused(causal_softmax, error, message, *arguments)
