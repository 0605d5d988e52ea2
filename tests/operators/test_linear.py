"""Linear, matmul and the fused activation, on every device."""

import numpy as np
import pytest
from harness import arrays, devices, references
from harness.activations import ACTIVATIONS
from harness.arrays import (
    FLOATS,
    HALVES,
    MODEL_DTYPES,
    assert_equal,
    ones,
    output,
    place,
    random,
    take_result,
)
from hypothesis import given
from hypothesis import strategies as st
from infini import ops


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


def require_activation(runner, activation):
    if activation in runner.limits.declined_activations:
        pytest.skip(f"{runner.provider} declines {activation}, as documented")


def assert_activated(y, x, activation, limits):
    """`x` is the exact argument of the activation."""
    expected, dtype = ACTIVATIONS[activation](x), y.dtype.name
    error = np.abs(expected) * (1e-11 if dtype == "float64" else 5e-5) + 1e-30  # As for GELU.
    form = {"gelu": "none", "gelu_tanh": "tanh"}.get(activation)
    if form and limits.runs_vendor_gelu(dtype, form):
        error += 4 * arrays.compute_epsilon(dtype) * np.abs(x)
    allowed = error + arrays.rounding_error(np.abs(expected) + error, dtype)
    arrays.assert_within(y, expected, allowed)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("m", "n", "k"), [(2, 3, 4), (3, 150, 130), (20, 70, 600), (50, 3, 80)])
def test_activation_comes_before_the_one_rounding(gemm, dtype, activation, m, n, k):
    """The sums are exact in float32 but not in 16 bits, so an early rounding shows."""
    require_activation(gemm, activation)
    a, b = arrays.small_integers((m, k), dtype, 1), arrays.small_integers((k, n), dtype, 2)
    c = (np.arange(n) * 2.0**-13).astype(dtype)
    x, _ = references.gemm(a, b, c, 2**-5)
    for weight in (b, np.asfortranarray(b)):
        y = output((m, n), dtype)
        gemm(a, weight, c, 2**-5, activation=activation, y=y)
        assert_activated(take_result(y), x, activation, gemm.limits)


@given(data=st.data())
def test_activation_in_any_layout_with_any_c(gemm, data):
    draw = data.draw
    taken = [name for name in ACTIVATIONS if name not in gemm.limits.declined_activations]
    activation = draw(st.sampled_from(["gelu_tanh", *taken]))
    dtype = draw(st.sampled_from(MODEL_DTYPES))
    batch = draw(st.sampled_from([(), (2,), (2, 3)]))
    m, n, k = (draw(st.sampled_from(sizes)) for sizes in ([5, 1], [8, 3, 1], [8, 3, 0]))
    a, b = arrays.small_integers((*batch, m, k), dtype, 1), arrays.small_integers((k, n), dtype, 2)
    y = output((*batch, m, n), dtype, draw(arrays.layouts(a.ndim)))
    c_shape = draw(st.sampled_from([(n,), None, (), (m, 1), (m, n), "y"]))
    if c_shape == "y":
        y[...] = arrays.small_integers(y.shape, dtype, 3)
        c = y
    else:
        c = None if c_shape is None else place(arrays.small_integers(c_shape, dtype, 3))
    x, _ = references.gemm(a, b, c, 0.25)
    gemm(place(a), place(b), c, 0.25, activation=activation, y=y)
    assert_activated(take_result(y), x, activation, gemm.limits)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_activation_keeps_nan_in_a_product(linear, dtype, activation):
    require_activation(linear, activation)
    x, out = np.zeros((2, 8), dtype), output((2, 8), dtype)
    x[1, 3] = np.nan
    linear(x, np.ones((8, 8), dtype), np.zeros(8, dtype), activation, out)
    assert_equal(take_result(out), np.tile([[0], [np.nan]], 8))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activation_applies_to_c_alone_and_keeps_nan(linear, activation):
    bias, out = np.array([-1, 2, np.nan], "float32"), output((2, 3), "float32")
    arguments = np.ones((2, 0), "float32"), np.ones((3, 0), "float32"), bias, activation, out
    if activation in linear.limits.declined_activations:
        with pytest.raises(NotImplementedError, match="declines: of the activations, it has only"):
            linear(*arguments)
        assert_equal(take_result(out), np.nan)
        return
    linear(*arguments)
    expected = np.tile(ACTIVATIONS[activation](bias.astype(float)), (2, 1))
    expected[:, 2] = np.nan
    arrays.assert_within(take_result(out), expected, 1e-6)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("n", "k"), [(33, 70), (1, 1), (4, 0)])
def test_code_that_packs_runs_on_any_device(linear, dtype, n, k):
    """The weight's own memory is gone, or spoilt, by the time of the product."""
    if linear.device.platform == "cpu" and linear.provider != "native":
        pytest.skip("only our own kernels read the CPU's packs")
    x, weight, out = random((5, k), dtype, 1), random((n, k), dtype, 2), output((5, n), dtype)
    source = place(weight, arrays.Layout((-1, 2), (0, 1), (1, 0)))
    with devices.Mirror(linear.device) as mirror:
        packed = ops.PackedWeight(mirror(source), trans_b=True)
    source[...] = np.nan
    linear(x, packed, None, out)
    references.assert_gemm(take_result(out), x, weight.T)


@pytest.mark.parametrize("dtype", HALVES)
def test_linear_gives_float32_from_halves(linear, dtype):
    out = output(1, "float32")
    linear(np.ones(4097, dtype), np.ones((1, 4097), dtype), None, out)
    assert_equal(take_result(out), 4097)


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
