"""Mul's results, on every device."""

import numpy as np
import pytest
from harness import elementwise
from harness.arrays import FLOATS, INTEGERS, output, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_floats_round_correctly_and_integers_wrap(mul, dtype):
    first, second = random((5, 267), dtype, 1), random((5, 267), dtype, 2)
    out = output((5, 267), dtype)
    assert mul(first, second, out) is None
    assert_same_bits(take_result(out), first * second)


@few_examples
@given(data=st.data())
def test_any_layout_broadcast_or_in_place(mul, data):
    dtype = data.draw(elementwise.dtypes(mul, FLOATS + INTEGERS))
    shape = data.draw(elementwise.shapes())
    smaller = [data.draw(st.sampled_from([1, size])) for size in shape[data.draw(st.booleans()) :]]
    whole, repeated = random(shape, dtype, 1), random(smaller, dtype, 2)
    inputs = [placed(data, whole), placed(data, repeated)]
    out = inputs[0] if data.draw(st.booleans()) else elementwise.output(data, shape, dtype)
    mul(*inputs[:: data.draw(st.sampled_from([1, -1]))], out)
    assert_same_bits(take_result(out), np.multiply(whole, repeated, np.empty_like(whole)))


def test_refusals(mul):
    x, out, mask = random((2, 3), "float32"), random((2, 3), "float32"), np.ones(3, bool)
    assert_refused(mul, ValueError, "the shapes must broadcast", x, x[:, :2], out)
    assert_refused(mul, ValueError, "out is [2, 3]; expected [3]", x[0], x[1], out)
    assert_refused(mul, TypeError, "other is float64", x, x.astype("float64"), out)
    assert_refused(mul, TypeError, "input is bool", mask, mask, mask.copy())
