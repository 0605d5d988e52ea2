"""The results of log_softmax."""

import numpy as np
import pytest
from harness import arrays, rows
from harness.arrays import FLOATS, HALVES, output, place, random, take_result
from harness.elementwise import few_examples, placed
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


def assert_log_softmax(out, x, dim=-1):
    x = x.astype(np.float64)
    with np.errstate(invalid="ignore"):
        gaps = x - x.max(dim, keepdims=True)
    expected = gaps - np.log(np.exp(gaps).sum(dim, keepdims=True))
    computing = 4 * arrays.compute_epsilon(out.dtype) * (1 + np.abs(expected))
    arrays.assert_within(out, expected, computing + arrays.rounding_error(expected, out.dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_width(log_softmax, dtype):
    for width in [*rows.WIDTHS, 50_257]:
        x = (random((3, width), "float64") * [[1], [40], [1]] + [[0], [900], [-900]]).astype(dtype)
        out = output(x.shape, dtype)
        log_softmax(place(x), -1, None, out)
        assert_log_softmax(take_result(out), x)


@few_examples
@given(data=st.data(), dtype=st.sampled_from(FLOATS), dim=st.integers(-3, 2))
def test_any_dim_layout_and_dtype(log_softmax, data, dtype, dim):
    values = random(data.draw(st.permutations([2, 3, 70])), dtype)
    widened = "float32" if dtype in HALVES and data.draw(st.booleans()) else None
    x, out = placed(data, values), placed(data, arrays.blank(values.shape, widened or dtype))
    if not widened and data.draw(st.booleans()):
        out = x
    log_softmax(x, dim, widened, out)
    assert_log_softmax(take_result(out), values, dim)


@pytest.mark.parametrize("dtype", FLOATS)
def test_infinities_and_nan(log_softmax, dtype):
    x, out = random((5, 70), dtype), np.zeros((5, 70), dtype)
    x[0, ::3], x[1], x[2, 69], x[3, 5] = -np.inf, -np.inf, np.nan, np.inf
    log_softmax(x, 1, None, out)
    assert_log_softmax(out, x)


@pytest.mark.smoke
def test_rows_are_independent(log_softmax):
    x = random((20, 3001), "float32")

    def compute(some):
        log_softmax(result := x[some], -1, None, result)
        return [result]

    rows.assert_rows_are_independent(compute, len(x))


def test_refusals(log_softmax):
    x = random((2, 3), "float32")
    assert_refused(log_softmax, ValueError, "dim is 2", x, 2, None, x.copy())
    assert_refused(log_softmax, TypeError, "out is float64", x, 1, None, x.astype("float64"))
