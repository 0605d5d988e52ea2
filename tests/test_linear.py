"""Linear, matmul and the fused activation, on every device."""

import numpy as np
import pytest
from harness import arrays, references
from harness.arrays import FLOATS, HALVES, assert_equal, output, place, random, take_result
from hypothesis import given
from hypothesis import strategies as st

ACTIVATIONS = {
    "gelu": lambda x: references.gelu(x, "none"),
    "gelu_tanh": lambda x: references.gelu(x, "tanh"),
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x / (1 + np.exp(-x)),
}


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("leading", [(), (1,), (5,), (2, 20), (0,)], ids=str)
def test_linear(linear, dtype, leading):
    x, weight = random((*leading, 70), dtype, 1), random((33, 70), dtype, 2)
    for bias in (None, random(33, dtype, 3)):
        out = output((*leading, 33), dtype)
        linear(place(x), place(weight), bias, out)
        references.assert_gemm(take_result(out), x, weight.T, bias)


@given(data=st.data())
def test_matmul_is_numpys(matmul, data):
    m, n, k = (data.draw(st.sampled_from([1, 3, 20, 70, 0])) for _ in range(3))
    a = random(data.draw(st.sampled_from([(k,), (m, k), (2, m, k), (3, 1, m, k)])), "float32", 1)
    b = random(data.draw(st.sampled_from([(k,), (k, n), (2, k, n), (1, 1, k, n)])), "float32", 2)
    a_layout, b_layout, layout = (data.draw(arrays.layouts(x.ndim)) for x in (a, b, a @ b))
    out = output((a @ b).shape, "float32", layout)
    matmul(place(a, a_layout), place(b, b_layout), out)
    references.assert_gemm(take_result(out), a, b)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("m", "n", "k"), [(2, 3, 4), (3, 150, 130), (20, 70, 600), (50, 3, 80)])
def test_activation_comes_before_the_one_rounding(gemm, dtype, activation, m, n, k):
    """The sums are exact in float32 but not in 16 bits, so an early rounding shows."""
    a, b = arrays.small_integers((m, k), dtype, 1), arrays.small_integers((k, n), dtype, 2)
    c = (np.arange(n) * 2.0**-13).astype(dtype)
    expected = ACTIVATIONS[activation](references.gemm(a, b, c, 2**-5)[0])
    error = np.abs(expected) * (1e-11 if dtype == "float64" else 5e-5) + 1e-30  # As for GELU.
    for weight in (b, np.asfortranarray(b)):
        y = output((m, n), dtype)
        gemm(a, weight, c, 2**-5, activation=activation, y=y)
        allowed = error + arrays.rounding_error(np.abs(expected) + error, dtype)
        arrays.assert_within(take_result(y), expected, allowed)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activation_applies_to_c_alone_and_keeps_nan(linear, activation):
    bias, out = np.array([-1, 2, np.nan], "float32"), output((2, 3), "float32")
    linear(np.ones((2, 0), "float32"), np.ones((3, 0), "float32"), bias, activation, out)
    expected = np.tile(ACTIVATIONS[activation](bias.astype(float)), (2, 1))
    expected[:, 2] = np.nan
    arrays.assert_within(take_result(out), expected, 1e-6)


@pytest.mark.parametrize("dtype", HALVES)
def test_linear_gives_float32_from_halves(linear, dtype):
    out = output(1, "float32")
    linear(np.ones(4097, dtype), np.ones((1, 4097), dtype), None, out)
    assert_equal(take_result(out), 4097)


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"input": ones(2, 5)}, ValueError, r"input is \[2, 5\] and weight is \[3, 4\]"),
        ({"input": ones()}, ValueError, r"input is \[\]; expected rank 1 or more"),
        ({"input": ones(7, 4)}, ValueError, r"out is \[2, 3\]; expected \[7, 3\]"),
        ({"weight": ones(1, 3, 4)}, ValueError, "weight is .* expected rank 2"),
        ({"weight": ones(3, 4, dtype="float16")}, TypeError, "weight is float16"),
        ({"bias": ones(1)}, ValueError, r"bias is \[1\]; expected \[3\]"),
        ({"bias": ones(3, dtype="float16")}, TypeError, "bias is float16"),
        ({"activation": "tanh"}, ValueError, "activation is 'tanh'; expected 'gelu'"),
    ],
)
def test_linear_refuses(linear, changes, error, message):
    out = output((2, 3), "float32")
    with pytest.raises(error, match=f"linear: {message}"):
        linear.run(**{"input": ones(2, 4), "weight": ones(3, 4), "out": out, **changes})
    assert_equal(take_result(out), np.nan)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (ones(), ones(2), r"input is \[\]"),
        (ones(3), ones(2), "inner sizes must match"),
        (ones(2, 3), ones(3), r"out is \[2, 1\]; expected \[2\]"),
    ],
)
def test_matmul_refuses(matmul, a, b, message):
    out = output((2, 1), "float32")
    with pytest.raises(ValueError, match=message):
        matmul(a, b, out)
    assert_equal(take_result(out), np.nan)
