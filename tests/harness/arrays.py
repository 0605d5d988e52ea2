"""Test data, in the layouts that users have."""

import dataclasses

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

bfloat16 = ml_dtypes.bfloat16
HALVES = ["float16", "bfloat16"]
MODEL_DTYPES = [*HALVES, "float32"]
FLOATS = [*MODEL_DTYPES, "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

# As any float dtype this is a NaN, so reading a guard spoils a result just as writing one shows.
GUARD_BYTE = 0xFF
GUARD_ELEMENTS = 64


def random(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).name in INTEGERS:
        info = np.iinfo(dtype)
        return np.array(generator.integers(info.min, info.max, shape, dtype, endpoint=True))
    return np.array(generator.standard_normal(shape), dtype)


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def small_integers(shape, dtype, seed=0):
    """Values whose sums of products are exact in float32, in any order."""
    return np.array(np.random.default_rng(seed).integers(-3, 4, shape), dtype)


def blank(shape, dtype):
    """An array of guard values."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = GUARD_BYTE
    return array


def bits(array):
    return np.array(array, order="C").view(f"u{array.itemsize}")


@dataclasses.dataclass(frozen=True)
class Layout:
    """For each dimension a step, which may be negative, and padding; then their order in memory."""

    steps: tuple
    padding: tuple
    order: tuple
    offset: int = 0

    @classmethod
    def contiguous(cls, rank):
        return cls((1,) * rank, (0,) * rank, tuple(range(rank)))


@st.composite
def layouts(draw, rank):
    def per_dimension(choices):
        return draw(st.tuples(*[st.sampled_from(choices)] * rank))

    if draw(st.booleans()):
        return dataclasses.replace(Layout.contiguous(rank), offset=draw(st.sampled_from([0, 1])))
    return Layout(
        per_dimension([1, 1, 1, 1, 2, -1, -3]),
        per_dimension([0, 0, 1, 8]),
        tuple(draw(st.permutations(range(rank)))),
        draw(st.sampled_from([0, 1, 3])),
    )


def place(values, layout=None):
    """A view with these values in that layout, in a buffer that otherwise holds guards."""
    layout = layout or Layout.contiguous(values.ndim)
    strides = [0] * values.ndim
    start, span = GUARD_ELEMENTS + layout.offset, 1
    for axis in reversed(layout.order):
        extent, step = max(values.shape[axis], 1), layout.steps[axis]
        strides[axis] = step * span
        start -= min(strides[axis], 0) * (extent - 1)
        span *= extent * abs(step) + layout.padding[axis]
    buffer = blank(span + layout.offset + 2 * GUARD_ELEMENTS, values.dtype)
    size = values.itemsize
    view = np.ndarray(values.shape, values.dtype, buffer, start * size, [s * size for s in strides])
    view[...] = values
    return view


def output(shape, dtype, layout=None):
    return place(blank(shape, dtype), layout)


def take_result(view):
    """The values of a view from `place`, after checking that nothing around it was written."""
    values = view.copy()
    view[...] = blank((), view.dtype)
    assert (view.base.view(np.uint8) == GUARD_BYTE).all(), "a guard was overwritten"
    return values


def assert_within(actual, expected, allowed_error):
    """Element by element; NaN and infinities must be where they are expected."""
    actual = actual.astype(np.float64)
    assert actual.shape == np.shape(expected)
    with np.errstate(invalid="ignore"):
        close = np.isfinite(expected) & (np.abs(actual - expected) <= allowed_error)
    good = close | (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    if not good.all():
        at = tuple(np.argwhere(~good)[0])
        raise AssertionError(
            f"{(~good).sum()} of {good.size} differ; at {at}: {actual[at]!r}, "
            f"expected {np.asarray(expected)[at]!r}"
        )


def assert_equal(actual, expected):
    assert_within(actual, np.broadcast_to(expected, actual.shape).astype(np.float64), 0)


def rounding_error(values, dtype):
    """The most that rounding these values to `dtype` can move them."""
    info = ml_dtypes.finfo(dtype)
    return np.maximum(np.abs(values) * float(info.eps), float(info.smallest_subnormal)) / 2


def compute_epsilon(dtype):
    return float(np.finfo("float64" if np.dtype(dtype).name == "float64" else "float32").eps)
