"""Add's results, on every device."""

import numpy as np
import pytest
from harness import arrays
from harness.arrays import FLOATS, HALVES, INTEGERS, output, place, random, take_result
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp


def assert_sum(out, first, second, alpha=1):
    if out.dtype.name in INTEGERS:
        scaled = np.multiply(second.astype(np.uint64), np.uint64(int(alpha) % 2**64))
        wrapped = np.add(first.astype(np.uint64), scaled).astype(out.dtype)
        np.testing.assert_array_equal(out, wrapped, strict=True)
        return
    scaled = alpha * second.astype(np.float64)
    expected = first.astype(np.float64) + scaled
    # Alpha and its product may each be rounded in the compute type, as may the sum.
    computing = arrays.compute_epsilon(out.dtype) * (np.abs(scaled) + np.abs(expected))
    arrays.assert_within(out, expected, computing + arrays.rounding_error(expected, out.dtype))


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_every_dtype(add, dtype):
    first, second = random((5, 67), dtype, 1), random((5, 67), dtype, 2)
    out = output((5, 67), dtype)
    assert add(first, second, out) is None
    assert_sum(take_result(out), first, second)
    add(first, second[0], -3, out)
    assert_sum(take_result(out), first, second[0], -3)


@given(data=st.data())
def test_any_shapes_layouts_and_dtypes(add, data):
    draw = data.draw
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS + INTEGERS if add.takes(dtype)]))
    base = [*draw(st.lists(st.integers(0, 4), max_size=3)), draw(st.sampled_from([1, 5, 32, 300]))]
    shapes, shape = draw(hnp.mutually_broadcastable_shapes(num_shapes=2, base_shape=tuple(base)))
    shapes = [shape if draw(st.booleans()) else own for own in shapes]
    shape = np.broadcast_shapes(*shapes)
    values = [random(own, dtype, draw(st.integers(0, 99))) for own in shapes]
    alpha = draw(st.sampled_from([1, 0, -2, 7] + [0.3] * (dtype in FLOATS)))
    inputs = [place(value, draw(arrays.layouts(value.ndim))) for value in values]
    fresh = output(shape, dtype, draw(arrays.layouts(len(shape))))
    out = [fresh, *(view for view in inputs if view.shape == shape), fresh, fresh][
        draw(st.integers(0, 2))
    ]
    add(*inputs, alpha, out)
    assert_sum(take_result(out), *values, alpha)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_plain_sum_is_correctly_rounded(add, dtype):
    first, second = random(4099, dtype, 1), random(4099, dtype, 2)
    out = output(4099, dtype)
    add(first, second, out)
    arrays.assert_equal(take_result(out), first + second)


@pytest.mark.parametrize("dtype", HALVES)
def test_every_half_rounds_to_nearest_even(add, dtype):
    """Each value plus its neighbour makes a tie, an overflow, a subnormal or a NaN somewhere."""
    first = np.arange(65536, dtype=np.uint16).view(dtype)
    second, out = np.roll(first, 1), output(65536, dtype)
    add(first, second, out)
    with np.errstate(over="ignore", invalid="ignore"):
        expected = (first.astype(np.float32) + second.astype(np.float32)).astype(dtype)
        arrays.assert_equal(take_result(out), expected)


def test_halves_round_once(add):
    """alpha * other passes float16's range, and the sum does not."""
    out = output(3, "float16")
    add(np.full(3, -60000, "float16"), np.full(3, 40000, "float16"), 2, out)
    arrays.assert_equal(take_result(out), 20000)


def test_float64_alpha_keeps_all_its_bits(add):
    out = output((), "float64")
    add(np.zeros(()), np.ones(()), 1 + 2**-50, out)
    arrays.assert_equal(take_result(out), 1 + 2**-50)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("alpha", [1, -1, 300, 2**40 + 1, -(2**63), 2.0**70])
def test_integers_wrap(add, dtype, alpha):
    info = np.iinfo(dtype)
    first = np.array([info.max, info.min, info.max, 5], dtype)
    second = np.array([1, info.max, info.max, 3], dtype)
    out = output(4, dtype)
    add(first, second, alpha, out)
    assert_sum(take_result(out), first, second, alpha)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_every_length_of_tail(add, dtype):
    for count in [*range(1, 70), 127, 128, 129, 1023, 1024, 1025]:
        first, second, out = random(count, dtype, 1), random(count, dtype, 2), output(count, dtype)
        add(place(first), place(second), out)
        assert_sum(take_result(out), first, second)


def test_twelve_dimensions_that_do_not_merge(add):
    first, second = random((2, 1) * 6, "float32", 1), random((1, 2) * 6, "float32", 2)
    out = output((2,) * 12, "float32")
    add(first, second, out)
    assert_sum(take_result(out), first, second)


@pytest.mark.big
@pytest.mark.parametrize("other", [(700, 1032), (1032,), (700, 1), ()], ids=str)
def test_many_tiles_and_threads(add, other):
    first, second = random((700, 1032), "bfloat16", 1), random(other, "bfloat16", 2)
    out = output((700, 1032), "bfloat16")
    add(first, second, out)
    assert_sum(take_result(out), first, second)
