"""GELU's results, on every device."""

import ml_dtypes
import mpmath
import numpy as np
import pytest
from harness import arrays, references
from harness.arrays import FLOATS, HALVES, output, place, random, take_result
from hypothesis import given
from hypothesis import strategies as st

both_forms = pytest.mark.parametrize("approximate", ["none", "tanh"])


def checked(gelu, x, approximate):
    out = output(x.shape, x.dtype)
    assert gelu(place(x), approximate, out) is None
    result = take_result(out)
    references.assert_gelu(result, x, approximate, gelu.limits)
    return result


@both_forms
def test_the_reference_agrees_with_mpmath(approximate):
    def exact(x):
        if approximate == "none":
            return x * (1 + mpmath.erf(x / mpmath.sqrt(2))) / 2
        inner = mpmath.sqrt(2 / mpmath.pi) * (x + mpmath.mpf("0.044715") * x**3)
        return x * (1 + mpmath.tanh(inner)) / 2

    x = np.linspace(-11.5, 8, 157)
    with mpmath.workdps(120):
        expected = np.array([float(exact(mpmath.mpf(value))) for value in x])
    allowed = np.abs(expected) * np.where(x >= -1, 2e-15, 2e-13)
    arrays.assert_within(references.gelu(x, approximate), expected, allowed)


@pytest.mark.smoke
@both_forms
@pytest.mark.parametrize("dtype", FLOATS)
def test_ordinary_values(gelu, dtype, approximate):
    checked(gelu, random((7, 33), dtype), approximate)


@both_forms
@pytest.mark.parametrize("dtype", HALVES)
def test_every_half(gelu, dtype, approximate):
    x = np.arange(65536, dtype=np.uint16).view(dtype)
    if gelu.limits.runs_vendor_gelu(dtype, approximate):
        with np.errstate(invalid="ignore"):
            x = x[np.abs(x.astype("float32")) < 1e12]
    checked(gelu, x, approximate)


@both_forms
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("count", [4001, pytest.param(400_001, marks=pytest.mark.big)])
def test_relative_error_over_the_whole_range(gelu, dtype, approximate, count):
    tiny = np.geomspace(1e-30, 1, count // 8)
    spans = [np.linspace(-1.01, 1, count), np.linspace(-13, 9, count), np.linspace(-40, 40, 999)]
    checked(gelu, np.concatenate([*spans, tiny, -tiny]).astype(dtype), approximate)


@both_forms
@pytest.mark.parametrize("dtype", FLOATS)
def test_extremes(gelu, dtype, approximate):
    if gelu.limits.runs_vendor_gelu(dtype, approximate):
        pytest.skip("the vendor's GELU has its own extremes, as documented")
    largest = float(ml_dtypes.finfo(dtype).max)
    x = np.array([np.inf, largest, np.nan, -np.inf, -largest, 0], dtype)
    arrays.assert_equal(checked(gelu, x, approximate), [np.inf, largest, np.nan, 0, 0, 0])


@pytest.mark.parametrize(
    ("approximate", "expected"),
    [("none", [-3.992604e-7, -8.958688e-12]), ("tanh", [-3.958464e-8, -2.315442e-15])],
)
def test_the_negative_tail_does_not_cancel(gelu, approximate, expected):
    if gelu.limits.runs_vendor_gelu("float32", approximate):
        pytest.skip("the vendor's GELU has its own accuracy, as documented")
    result = checked(gelu, np.array([-5.25, -7], "float32"), approximate)
    np.testing.assert_allclose(result, expected, rtol=5e-5)


@given(data=st.data())
def test_any_shapes_and_layouts(gelu, data):
    draw = data.draw
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS if gelu.takes(dtype)]))
    approximate = draw(st.sampled_from(["none", "tanh"]))
    shape = draw(st.lists(st.integers(0, 4), max_size=3))
    shape += draw(st.lists(st.sampled_from([1, 7, 8, 16, 33, 300]), max_size=1))
    x = random(shape, dtype, draw(st.integers(0, 99)))
    source = place(x, draw(arrays.layouts(x.ndim)))
    out = source if draw(st.booleans()) else output(shape, dtype, draw(arrays.layouts(x.ndim)))
    gelu(source, approximate, out)
    result = take_result(out)
    references.assert_gelu(result, x, approximate, gelu.limits)
    if not (gelu.limits.runs_vendor_gelu(dtype, approximate) or gelu.limits.bits_follow_layout):
        # The bits depend on the value alone, not on its position or the layout.
        backwards = checked(gelu, x.ravel()[::-1].copy(), approximate)
        arrays.assert_equal(result, backwards[::-1].reshape(x.shape))


def test_far_out_neighbours_change_no_bits(gelu):
    if gelu.limits.runs_vendor_gelu("float32", "none"):
        pytest.skip("the bits are the vendor's own")
    near = np.linspace(-7, 7, 1024, dtype="float32")
    mixed = np.stack([near, np.full_like(near, -9)], axis=1)
    arrays.assert_equal(checked(gelu, mixed, "none")[:, 0], checked(gelu, near, "none"))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_every_length_of_tail(gelu, dtype):
    for count in [*range(1, 70), 255, 256, 257, 8191, 8192, 8193]:
        checked(gelu, random(count, dtype, count), "none")


@pytest.mark.big
@pytest.mark.parametrize(
    "view", [np.s_[:, :], np.s_[:, 1:], np.s_[::-1, ::2], "transposed"], ids=str
)
def test_many_tiles_and_threads(gelu, view):
    whole = random((301, 1031), "float32")
    x = whole.T if view == "transposed" else whole[view]
    out = output(x.shape, "float32")
    gelu(x, "tanh", out)
    references.assert_gelu(take_result(out), x, "tanh", gelu.limits)
