"""`add` and `mul` with a number as `other`."""

import re

import numpy as np
import pytest
from harness import elementwise
from harness.arrays import FLOATS, INTEGERS, output, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st
from infini import ops


def assert_applies(runner, x, number, out, *alpha):
    """A kernel takes a number at the precision that it computes in. Two vendors' add can't."""
    if runner.device.platform in ("cambricon", "ascend") and runner.provider != "aten":
        declines = "declines: it can't take a number as other"
        return assert_refused(runner, NotImplementedError, declines, x, number, *alpha, out)
    operand = number * (alpha[0] if alpha else 1)
    if x.dtype.name in INTEGERS:
        values, operand = x.astype("uint64"), np.uint64(operand % 2**64)
    else:
        values = x.astype("float64" if x.itemsize == 8 else "float32")
    expected = np.array({"add": np.add, "mul": np.multiply}[runner.name](values, operand))
    runner(x, number, *alpha, out)
    return assert_same_bits(take_result(out), expected.astype(x.dtype))


def check_a_drawn_call(runner, data, *alpha):
    dtype = data.draw(st.sampled_from(FLOATS + INTEGERS))
    shape = data.draw(elementwise.shapes())
    x = placed(data, random(shape, dtype))
    out = x if data.draw(st.booleans()) else elementwise.output(data, shape, dtype)
    numbers = [3, -7, 2**40] if dtype in INTEGERS else [0.1, -3, 960**0.5]
    assert_applies(runner, x, data.draw(st.sampled_from(numbers)), out, *alpha)


@few_examples
@given(data=st.data(), alpha=st.sampled_from([(), (-5,)]))
def test_add_in_any_dtype_and_layout(add, data, alpha):
    check_a_drawn_call(add, data, *alpha)


@few_examples
@given(data=st.data())
def test_mul_in_any_dtype_and_layout(mul, data):
    check_a_drawn_call(mul, data)


def test_a_number_is_not_rounded_to_a_half(mul):
    assert_applies(mul, np.full(3, 2**-10, "float16"), 1e6, output(3, "float16"))


def test_zeros_keep_their_sign(mul):
    assert_applies(mul, np.float32([0, -0.0, np.inf]), -2, output(3, "float32"))


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_numpy_s_scalars_are_numbers_and_lose_no_bits():
    x, big = np.ones(2, "float16"), np.ones(2, "int64")
    ops.mul(x, np.float32(1.5), x)
    ops.add(big, np.int64(2**60 + 1), big)
    assert (x.tolist(), big.tolist()) == ([1.5, 1.5], [2**60 + 2] * 2)


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_an_object_keeps_its_number():
    x = np.ones(2)
    triple = ops.Mul(x, 3, x)
    triple(x, out=x)
    triple(x, np.float64([1, 2]), x)
    assert x.tolist() == [3, 6]


@pytest.mark.needs("cpu")
@pytest.mark.parametrize("name", ["add", "mul", "fill"])
def test_the_operand_has_no_default(name):
    signatures = getattr(ops, name).__doc__.partition("\n\n")[0]
    assert re.search(r"(other|value): Tensor \| float, ", signatures)


def test_refusals(add):
    x = random(3, "int32")
    assert_refused(add, ValueError, "other is 0.5; integer tensors need a whole", x, 0.5, x)
    assert_refused(add, ValueError, "out is [2]; expected [3]", x, 1, x[:2].copy())
    assert_refused(add, TypeError, "other is missing", x, None, x)
    assert_refused(add, TypeError, "other: got str; expected a number or a tensor", x, "1", x)
