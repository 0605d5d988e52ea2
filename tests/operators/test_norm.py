"""The results of the norms, on every device."""

import numpy as np
import pytest
from harness import arrays, rows
from harness.arrays import FLOATS, HALVES, output, place, random, take_result
from harness.elementwise import far_apart
from harness.refusals import assert_refused, refusals
from hypothesis import given, settings
from hypothesis import strategies as st


def assert_norm(out, x, weight=None, bias=None, eps=1e-6, centered=False):
    x = x.astype(np.float64)
    gain = 1.0 if weight is None else weight.astype(np.float64)
    shift = 0.0 if bias is None else bias.astype(np.float64)
    deviation = x - x.mean(-1, keepdims=True) if centered else x
    scale = gain / np.sqrt((deviation**2).mean(-1, keepdims=True) + eps)
    expected = deviation * scale + shift
    # The mean is rounded at the size of the inputs, however little is left when it is taken away.
    size = np.abs(x).max(-1, keepdims=True) * np.abs(scale) + np.abs(shift)
    computing = (size if centered else np.abs(expected)) * (1e-14 if out.itemsize == 8 else 2e-6)
    arrays.assert_within(out, expected, computing + arrays.rounding_error(expected, out.dtype))


@st.composite
def problems(draw, runner):
    """Four tensors of rows, and two with a value for each column, each in a layout of its own."""
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS if runner.takes(dtype)]))
    shape = (*draw(st.lists(st.integers(1, 3), max_size=3)), draw(st.sampled_from([1, 5, 64, 131])))

    def make(shape, dtype):
        values = random(shape, dtype, draw(st.integers(0, 99)))
        return place(values, draw(arrays.layouts(len(shape))))

    columns = [make(shape[-1:], draw(st.sampled_from([dtype, *FLOATS]))) for _ in range(2)]
    return [make(shape, dtype) for _ in range(4)], columns


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
def test_rms_norm_of_every_width(rms_norm, dtype):
    for width in rows.WIDTHS:
        x, weight = random((3, width), dtype, 1), random(width, dtype, 2)
        out = output(x.shape, dtype)
        rms_norm(place(x), place(weight), out)
        assert_norm(take_result(out), x, weight)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
def test_layer_norm_of_every_width(layer_norm, dtype):
    for width in rows.WIDTHS:
        x, (weight, bias) = random((3, width), dtype, 1), random((2, width), dtype, 2)
        out = output(x.shape, dtype)
        layer_norm(place(x), place(weight), place(bias), out)
        assert_norm(take_result(out), x, weight, bias, 1e-5, centered=True)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
def test_fused_add_normalises_the_rounded_sum(fused_add_rms_norm, dtype):
    for width in rows.WIDTHS:
        first, second = random((2, 3, width), dtype, 1)
        x, residual, weight = place(first), place(second), random(width, dtype, 2)
        fused_add_rms_norm(x, residual, weight if width % 2 else None, 1e-3)
        arrays.assert_equal(take_result(residual), first + second)
        assert_norm(take_result(x), first + second, weight if width % 2 else None, eps=1e-3)


@settings(max_examples=40)
@given(data=st.data(), in_place=st.booleans())
def test_rms_norm_in_any_layout(rms_norm, data, in_place):
    (x, out, *_), (weight, _) = data.draw(problems(rms_norm))
    values, out = x.copy(), x if in_place else out
    rms_norm(x, weight, 0.25, out)
    assert_norm(take_result(out), values, weight, eps=0.25)


@settings(max_examples=40)
@given(data=st.data(), in_place=st.booleans())
def test_layer_norm_in_any_layout(layer_norm, data, in_place):
    (x, out, *_), columns = data.draw(problems(layer_norm))
    weight, bias = (column if data.draw(st.booleans()) else None for column in columns)
    values, out = x.copy(), x if in_place else out
    layer_norm(x, weight, bias, 0.25, out)
    assert_norm(take_result(out), values, weight, bias, 0.25, centered=True)


@settings(max_examples=40)
@given(data=st.data(), order=st.permutations(range(4)))
def test_add_rms_norm_in_any_layout_and_into_either_input(add_rms_norm, data, order):
    tensors, (weight, _) = data.draw(problems(add_rms_norm))
    total = tensors[0] + tensors[1]
    out, residual_out = (tensors[i] for i in order[:2])
    add_rms_norm(*tensors[:2], weight, out, residual_out)
    arrays.assert_equal(take_result(residual_out), total)
    assert_norm(take_result(out), total, weight)


# On a GPU, rows that share a warp, that fill a block, and that outgrow its registers.
short_and_long = pytest.mark.parametrize(
    ("shape", "dtype", "weight_dtype"),
    [
        ((70, 24), "float16", "float16"),
        ((2, 5120), "bfloat16", "float32"),
        ((2, 40_000), "float32", "float32"),
        ((2, 33_001), "float16", "float16"),
    ],
    ids=str,
)


@short_and_long
def test_layer_norm_of_short_and_long_rows(layer_norm, shape, dtype, weight_dtype):
    values, (weight, bias) = random(shape, dtype, 1), random((2, shape[1]), weight_dtype, 2)
    x = place(values)
    layer_norm(x, weight, bias, x)
    assert_norm(take_result(x), values, weight, bias, 1e-5, centered=True)


@short_and_long
def test_fused_add_of_short_and_long_rows(fused_add_rms_norm, shape, dtype, weight_dtype):
    first, second = random((2, *shape), dtype, 1)
    x, residual, weight = place(first), place(second), random(shape[1], weight_dtype, 2)
    fused_add_rms_norm(x, residual, weight, 1e-6)
    arrays.assert_equal(take_result(residual), first + second)
    assert_norm(take_result(x), first + second, weight)


def test_add_rms_norm_takes_eps(add_rms_norm):
    x, out, total = random((2, 9), "float32"), output((2, 9), "f4"), output((2, 9), "f4")
    add_rms_norm(x, x, x[0], 3.0, out, total)
    assert_norm(out, x + x, x[0], eps=3)


def test_broadcast_inputs(rms_norm):
    x, weight = np.broadcast_to(random(70, "float32"), (3, 70)), np.array([2], "float32")
    out = output((3, 70), "float32")
    rms_norm(x, np.broadcast_to(weight, 70), out)
    assert_norm(take_result(out), x, weight)


@pytest.mark.parametrize("dtype", HALVES)
def test_the_squares_of_halves_do_not_overflow(rms_norm, dtype):
    out = output(1000, dtype)
    rms_norm(np.full(1000, 300, dtype), np.ones(1000, dtype), out)
    arrays.assert_equal(take_result(out), 1)


def test_a_large_mean_does_not_cancel_the_variance(layer_norm):
    x, out = random((4, 1000), "float32") + np.float32(1e4), output((4, 1000), "float32")
    layer_norm(x, None, None, out)
    exact = x.astype(np.float64)
    expected = (exact - exact.mean(-1, keepdims=True)) / exact.std(-1, keepdims=True)
    arrays.assert_within(take_result(out), expected, 1e-2)


@pytest.mark.parametrize("dtype", FLOATS)
def test_layer_norm_of_a_constant_row_is_the_bias(layer_norm, dtype):
    largest = float(arrays.ml_dtypes.finfo(dtype).max)
    constants = np.array([1000.1, -0.3, 60_001, 1 / largest, -largest / 3, largest]).astype(dtype)
    for width in (3, 100, 4100):
        x, bias = np.repeat(constants[:, None], width, 1), random(width, dtype)
        out = output(x.shape, dtype)
        layer_norm(x, None, bias, out)
        arrays.assert_equal(take_result(out), np.broadcast_to(bias, x.shape))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_layer_norm_of_a_row_that_varies_in_its_last_bits(layer_norm, dtype):
    mean = np.array(1000.1, dtype)
    noise = arrays.small_integers((3, 131), dtype) * np.spacing(mean)
    out = output(noise.shape, dtype)
    layer_norm(mean + noise, None, None, 0.0, out)
    assert_norm(take_result(out), noise, eps=0, centered=True)


# Rows times 2 to this power, which is exact and changes no norm; their squares don't fit the dtype.
past_the_range_of_squares = pytest.mark.parametrize(
    ("dtype", "power"),
    [
        *(("bfloat16", power) for power in (66, -80)),
        *(("float32", power) for power in (66, 124, -70, -100)),
        *(("float64", power) for power in (520, 1020, -600)),
    ],
)


def rows_and_scaled(dtype, power):
    """The middle row is left as it is."""
    x = random((3, 70), dtype)
    return x, np.ldexp(x.astype("float64"), [[power], [0], [power]]).astype(dtype)


@past_the_range_of_squares
def test_rms_norm_of_huge_and_tiny_rows(rms_norm, dtype, power):
    x, scaled = rows_and_scaled(dtype, power)
    rms_norm(scaled, x[0], 0.0, scaled)
    assert_norm(scaled, x, x[0], eps=0)


@past_the_range_of_squares
def test_layer_norm_of_huge_and_tiny_rows(layer_norm, dtype, power):
    x, scaled = rows_and_scaled(dtype, power)
    layer_norm(scaled, x[0], x[1], 0.0, scaled)
    assert_norm(scaled, x, x[0], x[1], eps=0, centered=True)


@past_the_range_of_squares
def test_fused_add_of_huge_and_tiny_rows(fused_add_rms_norm, dtype, power):
    x, scaled = rows_and_scaled(dtype, power)
    residual, total = scaled.copy(), scaled + scaled
    fused_add_rms_norm(scaled, residual, x[0], 0.0)
    arrays.assert_equal(residual, total)
    assert_norm(scaled, x, x[0], eps=0)


def test_add_rms_norm_of_a_row_whose_squares_overflow(add_rms_norm):
    x, out = np.float32([1e20, -1e20]), output(2, "float32")
    add_rms_norm(x, x, np.ones(2, "float32"), out, x)
    assert_norm(take_result(out), x)


@pytest.mark.big
def test_a_long_row_keeps_its_accuracy(rms_norm):
    x, out = np.full(10**6, 1.1, "float32"), output(10**6, "float32")
    rms_norm(x, x, out)
    assert_norm(take_result(out), x, x)


def test_nan_stays_in_its_row(layer_norm):
    x, out = random((3, 40), "float32"), output((3, 40), "float32")
    x[1, 39] = np.nan
    layer_norm(x, None, None, out)
    assert_norm(take_result(out), x, eps=1e-5, centered=True)


@pytest.mark.parametrize("shape", [(0, 8), (3, 0)])
def test_empty(rms_norm, shape):
    out = output(shape, "float32")
    rms_norm(np.ones(shape, "float32"), np.ones(shape[1], "float32"), out)
    assert take_result(out).shape == shape


@pytest.mark.big
def test_any_number_of_threads(layer_norm):
    x, weight = random((101, 1030), "bfloat16"), random(1030, "bfloat16")
    out = np.empty_like(x)
    rows.assert_same_on_any_threads(layer_norm, x, weight, None, out=out)
    assert_norm(out, x, weight, eps=1e-5, centered=True)


def test_offsets_past_2_to_the_31(rms_norm):
    values = random((3, 20), "float16")
    x = far_apart(values)
    rms_norm(x, values[0], x)
    assert_norm(x, values, values[0])


X, Y, Z = (np.ones((2, 4), "float32") for _ in range(3))
W = np.ones(4, "float32")


@refusals(
    ((X.astype("int32"), W, W, Y), TypeError, "input is int32; expected float16"),
    ((X[0, 0, ...], W, W, Y), ValueError, "input is []; expected rank 1 or more"),
    ((X, W[:3], W, Y), ValueError, "weight is [3]; expected [4]"),
    ((X, W, W.astype("int8"), Y), TypeError, "bias is int8"),
    ((X, W, W, Y.astype("float16")), TypeError, "out is float16; expected float32"),
    ((X, W, W, Y[:1]), ValueError, "out is [1, 4]; expected [2, 4]"),
    ((X, W, W, -1.0, Y), ValueError, "eps is -1; expected a finite number"),
    ((X, W, W, X[::-1]), ValueError, "out overlaps input"),
    ((X, Y[0], W, Y), ValueError, "out overlaps weight"),
)
def test_layer_norm_refuses(layer_norm, arguments, error, message):
    assert_refused(layer_norm, error, message, *arguments)


@refusals(
    ((X, X, W, 1e-6), ValueError, "input overlaps residual"),
    ((X, Y[:1], W, 1e-6), ValueError, "residual is [1, 4]; expected [2, 4]"),
    ((X, Y, W, np.nan), ValueError, "epsilon is nan"),
)
def test_fused_add_refuses(fused_add_rms_norm, arguments, error, message):
    assert_refused(fused_add_rms_norm, error, message, *arguments)


@refusals(
    ((X, Y, W, Z, Z), ValueError, "out overlaps residual_out"),
    ((X, Y, W, X, Z.astype("float64")), TypeError, "residual_out is float64"),
)
def test_add_rms_norm_refuses(add_rms_norm, arguments, error, message):
    assert_refused(add_rms_norm, error, message, *arguments)
