"""The results of softcap."""

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.arrays import FLOATS, HALVES, random, take_result
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


def assert_softcap(out, x, cap):
    with np.errstate(invalid="ignore"):
        expected = cap * np.tanh(x.astype(np.float64) / cap)
    computing = 4 * arrays.compute_epsilon(out.dtype) * np.abs(expected) + 1e-37 * cap
    arrays.assert_within(out, expected, computing + arrays.rounding_error(expected, out.dtype))


@pytest.mark.parametrize("cap", [1, 30, 0.07])
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_whole_range(softcap, dtype, cap):
    if dtype in HALVES:
        x = np.arange(2**16, dtype="uint16").view(dtype)
    else:
        sizes = [*np.geomspace(1e-30, 1e30, 2000), *np.linspace(0, 25, 20_000), np.inf, np.nan]
        x = np.outer([cap, -cap], sizes).astype(dtype)
    out = np.zeros_like(x)
    softcap(x, cap, out)
    assert_softcap(out, x, cap)


@elementwise.few_examples
@given(data=st.data(), dtype=st.sampled_from(FLOATS), shape=elementwise.shapes())
def test_any_layout_or_in_place(softcap, data, dtype, shape):
    values = random(shape, dtype)
    x = elementwise.placed(data, values)
    out = x if data.draw(st.booleans()) else elementwise.output(data, shape, dtype)
    softcap(x, 2, out)
    assert_softcap(take_result(out), values, 2)


def test_refusals(softcap):
    x = random(3, "float32")
    for cap in (0, -1, np.inf, np.nan):
        assert_refused(softcap, ValueError, f"cap is {cap}; expected", x, cap, x)
    assert_refused(softcap, TypeError, "input is int32", x.astype("int32"), 1, x.astype("int32"))
    assert_refused(softcap, ValueError, "out is [2]", x, 1, x[:2].copy())
