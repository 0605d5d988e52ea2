"""The gated activations, on every device."""

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.activations import assert_activation
from harness.arrays import FLOATS, output, random, take_result
from harness.elementwise import few_examples, placed
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


def draw_gate_and_up(runner, data, least_rank):
    dtype = data.draw(elementwise.dtypes(runner, FLOATS))
    shape = data.draw(elementwise.shapes(least_rank))
    return np.array(3 * random(shape, "float64", 1), dtype), random(shape, dtype, 2)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
def test_silu_and_mul_rounds_once(silu_and_mul, dtype):
    gate, up = np.linspace(-90, 90, 5001).astype(dtype), random(5001, dtype)
    out = output(5001, dtype)
    assert silu_and_mul(np.concatenate([gate, up]), out) is None
    assert_activation(take_result(out), "silu", gate, up)


@pytest.mark.parametrize("approximate", ["none", "tanh"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_gelu_and_mul_rounds_once(gelu_and_mul, dtype, approximate):
    gate, up = np.linspace(-13, 9, 5001).astype(dtype), random(5001, dtype)
    out = output(5001, dtype)
    gelu_and_mul(np.concatenate([gate, up]), approximate, out)
    assert_activation(take_result(out), approximate, gate, up)


def test_extremes(silu_and_mul):
    gate, up = [np.inf, -np.inf, np.nan, 1, 0], [-2, 3, 0, np.nan, np.inf]
    out = output(5, "float32")
    silu_and_mul(np.array(gate + up, "float32"), out)
    arrays.assert_equal(take_result(out), [-np.inf, 0, np.nan, np.nan, np.nan])


@few_examples
@given(data=st.data())
def test_silu_and_mul_in_any_layout(silu_and_mul, data):
    gate, up = draw_gate_and_up(silu_and_mul, data, 1)
    out = elementwise.output(data, gate.shape, gate.dtype)
    silu_and_mul(placed(data, np.concatenate([gate, up], -1)), out)
    assert_activation(take_result(out), "silu", gate, up)


@few_examples
@given(data=st.data(), approximate=st.sampled_from(["none", "tanh"]))
def test_gelu_and_mul_in_any_layout(gelu_and_mul, data, approximate):
    gate, up = draw_gate_and_up(gelu_and_mul, data, 1)
    out = elementwise.output(data, gate.shape, gate.dtype)
    gelu_and_mul(placed(data, np.concatenate([gate, up], -1)), approximate, out)
    assert_activation(take_result(out), approximate, gate, up)


@few_examples
@given(data=st.data())
def test_swiglu_activates_its_second_argument_in_any_layout_or_in_place(swiglu, data):
    gate, up = draw_gate_and_up(swiglu, data, 0)
    views = [placed(data, up), placed(data, gate), elementwise.output(data, up.shape, up.dtype)]
    out = views[data.draw(st.integers(0, 2))]
    swiglu(*views[:2], out)
    assert_activation(take_result(out), "silu", gate, up)


@pytest.mark.big
@pytest.mark.parametrize("shape", [(1, 28_001), (3, 11_008), (301, 333)], ids=str)
def test_many_tiles_and_threads(silu_and_mul, shape):
    x = random((shape[0], 2 * shape[1]), "float32")

    def call():
        out = output(shape, "float32")
        silu_and_mul(x, out)
        return take_result(out)

    assert_activation(elementwise.on_any_number_of_threads(call), "silu", *np.split(x, 2, -1))


def test_offsets_past_2_to_the_31(silu_and_mul):
    x, out = random((2, 10), "float16"), elementwise.far_apart(np.zeros((2, 5), "float16"))
    silu_and_mul(elementwise.far_apart(x), out)
    assert_activation(out, "silu", x[:, :5], x[:, 5:])


def test_what_silu_and_mul_refuses(silu_and_mul):
    x, out = random((2, 6), "float32"), random((2, 3), "float32")
    for error, message, *arguments in [
        (ValueError, "input is [2, 5]; expected an even", x[:, :5], out[:, :2]),
        (ValueError, "expected rank 1 or more", x[0, 0, ...], out[0, 0, ...]),
        (ValueError, "out is [2, 2]; expected [2, 3]", x, out[:, :2]),
        (ValueError, "out overlaps input", x, x[:, :3]),
        (TypeError, "out is float16", x, out.astype("float16")),
        (TypeError, "input is int32", x.astype("int32"), out.astype("int32")),
    ]:
        assert_refused(silu_and_mul, error, message, *arguments)


def test_what_gelu_and_mul_refuses(gelu_and_mul):
    x, out = random(6, "float32"), random(3, "float32")
    assert_refused(gelu_and_mul, ValueError, "approximate is 'erf'", x, "erf", out)


def test_what_swiglu_refuses(swiglu):
    x, out = random(6, "float32"), random(6, "float32")
    assert_refused(swiglu, ValueError, "gate is [1]; expected [6]", x, x[:1], out)
    assert_refused(swiglu, ValueError, "out is [1]; expected [6]", x, x, out[:1])
    assert_refused(swiglu, TypeError, "gate is float64", x, x.astype("float64"), out)
