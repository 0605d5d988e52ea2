"""ReLU, sigmoid and SiLU, on every device."""

import ml_dtypes
import numpy as np
import pytest
from harness import activations, arrays, elementwise
from harness.arrays import FLOATS, HALVES, INTEGERS, output, place, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


def checked(runner, x):
    out = output(x.shape, x.dtype)
    assert runner(place(x), out) is None
    result = take_result(out)
    activations.assert_activation(result, runner.name, x)
    return result


def whole_range(dtype):
    if dtype in HALVES:
        return np.arange(65536, dtype=np.uint16).view(dtype)
    tiny, reach = np.geomspace(1e-30, 1, 999), 100 if dtype == "float32" else 750
    spans = [np.linspace(-reach, reach, 40_001), np.linspace(-3, 3, 9999), tiny, -tiny]
    return np.concatenate(spans).astype(dtype)


def extremes(dtype):
    """Ends on the NaN with every bit set, whose payload a careless exponential would carry."""
    largest = float(ml_dtypes.finfo(dtype).max)
    x = np.array([np.inf, largest, -np.inf, -largest, 0, np.nan], dtype)
    return np.concatenate([x, arrays.blank(1, dtype)]), largest


def check_any_layout(runner, data, names):
    dtype = data.draw(elementwise.dtypes(runner, names))
    x = random(data.draw(elementwise.shapes()), dtype)
    source = placed(data, x)
    out = source if data.draw(st.booleans()) else elementwise.output(data, x.shape, dtype)
    runner(source, out)
    # The bits depend on the value alone, not on its position or the layout.
    backwards = checked(runner, x.ravel()[::-1].copy())
    assert_same_bits(take_result(out), backwards[::-1].reshape(x.shape))


def check_refusals(runner, wrong_dtype):
    x, wrong = random((3, 4), "float32"), np.ones(3, wrong_dtype)
    assert_refused(runner, TypeError, f"input is {wrong_dtype}", wrong, wrong.copy())
    assert_refused(runner, TypeError, "out is float64; expected float32", x, x.astype("float64"))
    assert_refused(runner, ValueError, "out is [4, 3]; expected [3, 4]", x, x.T.copy())


@pytest.mark.parametrize("dtype", FLOATS)
def test_sigmoid_over_the_whole_range(sigmoid, dtype):
    checked(sigmoid, whole_range(dtype))
    x, _ = extremes(dtype)
    arrays.assert_equal(checked(sigmoid, x), [1, 1, 0, 0, 0.5, np.nan, np.nan])


@pytest.mark.parametrize("dtype", FLOATS)
def test_silu_over_the_whole_range(silu, dtype):
    checked(silu, whole_range(dtype))
    x, largest = extremes(dtype)
    arrays.assert_equal(checked(silu, x), [np.inf, largest, 0, 0, 0, np.nan, np.nan])


@pytest.mark.parametrize("dtype", FLOATS)
def test_relu_over_the_whole_range(relu, dtype):
    checked(relu, np.concatenate([whole_range(dtype), extremes(dtype)[0]]))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_relu_of_integers(relu, dtype):
    x, out = random(301, dtype), output(301, dtype)
    relu(x, out)
    assert_same_bits(take_result(out), np.maximum(x, 0))


@pytest.mark.parametrize("dtype", FLOATS)
def test_relu_keeps_the_sign_of_zero(relu, dtype):
    elementwise.only_on_the_cpu(relu)
    result = checked(relu, np.array([-0.0, 0.0, -1.0], dtype))
    assert_same_bits(result, np.array([-0.0, 0.0, 0.0], dtype))


@pytest.mark.parametrize("dtype", ["float32", "int16", "uint8"])
@pytest.mark.parametrize("overlap", ["transposed", "ahead", "behind", "reversed", "broadcast"])
def test_relu_takes_any_overlap(relu, dtype, overlap):
    memory = random((200, 200), dtype)
    x, out = {
        "transposed": (memory, memory.T),
        "ahead": (memory[:-1], memory[1:]),
        "behind": (memory[:, 1:], memory[:, :-1]),
        "reversed": (memory[::-1, ::-1], memory),
        "broadcast": (np.broadcast_to(memory[:, 0], memory.shape), memory),
    }[overlap]
    expected = np.maximum(x, 0)
    relu(x, out)
    np.testing.assert_array_equal(out, expected)


@few_examples
@given(data=st.data())
def test_relu_in_any_layout(relu, data):
    check_any_layout(relu, data, [*FLOATS, "int8", "uint16", "int32"])


@few_examples
@given(data=st.data())
def test_sigmoid_in_any_layout(sigmoid, data):
    check_any_layout(sigmoid, data, FLOATS)


@few_examples
@given(data=st.data())
def test_silu_in_any_layout(silu, data):
    check_any_layout(silu, data, FLOATS)


def test_what_relu_refuses(relu):
    check_refusals(relu, "bool")


def test_what_sigmoid_refuses(sigmoid):
    check_refusals(sigmoid, "int32")


def test_what_silu_refuses(silu):
    check_refusals(silu, "int32")
    x = random(8, "float32")
    assert_refused(silu, ValueError, "out overlaps input", x[1:], x[:-1])
