"""Cast, copy, fill and cat, on every device."""

import math

import numpy as np
import pytest
from harness import arrays, devices, elementwise
from harness.arrays import FLOATS, HALVES, INTEGERS, output, place, take_result
from harness.elementwise import (
    EVERY_DTYPE,
    assert_same_bits,
    few_examples,
    placed,
    values,
)
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st

WHOLE_EDGES = [
    sign * (2**power + step)
    for sign in (1, -1)
    for power in (0, 7, 8, 15, 16, 31, 32, 63, 64)
    for step in (-1, 0, 1)
]
# By way of float64, these would round twice on their way to float32.
WHOLE_EDGES += [2**60 + 2**36 + 1, 2**63 + 2**39 + 1]
FLOAT_EDGES = [-0.0, 0.9, -0.9, 2.5, -127.9, 255.9, 65520, 1e-40, 1e300, np.inf, -np.inf, np.nan]


def edge_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        return np.array([n for n in WHOLE_EDGES if info.min <= n <= info.max], dtype)
    with np.errstate(over="ignore"):
        return np.array([*map(float, WHOLE_EDGES), *FLOAT_EDGES]).astype(dtype)


def converted(x, dtype):
    with np.errstate(over="ignore", invalid="ignore"):
        if x.dtype.name in FLOATS and dtype in INTEGERS:
            info = np.iinfo(dtype)
            numbers = x.astype(np.float64).ravel().tolist()
            whole = [0 if math.isnan(n) else int(min(max(n, info.min), info.max)) for n in numbers]
            return np.array(whole, dtype).reshape(x.shape)
        through_float32 = dtype in HALVES or x.dtype.name in HALVES
        return (x.astype("float32") if through_float32 else x).astype(dtype)


def assert_converted(out, x):
    expected = np.broadcast_to(converted(x, out.dtype.name), out.shape)
    with np.errstate(invalid="ignore"):
        is_number = expected == expected
        np.testing.assert_array_equal(out == out, is_number)
    assert_same_bits(out[is_number], expected[is_number])


@pytest.mark.parametrize("source", EVERY_DTYPE)
def test_cast_between_every_pair(cast, source):
    x = np.concatenate([edge_values(source), values(600, source)])
    for target in filter(cast.takes, EVERY_DTYPE):
        out = output(x.shape, target)
        assert cast(place(x), out) is None
        assert_converted(take_result(out), x)


@pytest.mark.parametrize("source", HALVES)
@pytest.mark.parametrize("target", FLOATS)
def test_cast_of_every_half(cast, source, target):
    x, out = np.arange(65536, dtype=np.uint16).view(source), output(65536, target)
    cast(x, out)
    assert_converted(take_result(out), x)


@few_examples
@given(data=st.data())
def test_cast_in_any_layout(cast, data):
    source, target = (data.draw(elementwise.dtypes(cast, EVERY_DTYPE)) for _ in range(2))
    x = values(data.draw(elementwise.shapes()), source)
    out = elementwise.output(data, x.shape, target)
    cast(placed(data, x), out)
    assert_converted(take_result(out), x)


def test_what_cast_refuses(cast):
    x = values((2, 3), "float32")
    assert_refused(cast, ValueError, "out is [6]; expected [2, 3]", x, values(6, "int32"))
    assert_refused(cast, ValueError, "out overlaps input", x, x.view("int32"))


@few_examples
@given(data=st.data())
def test_copy_broadcasts_in_any_layout(copy, data):
    dtype = data.draw(elementwise.dtypes(copy, EVERY_DTYPE))
    shape = data.draw(elementwise.shapes())
    smaller = [data.draw(st.sampled_from([size, 1])) for size in shape[data.draw(st.booleans()) :]]
    x, out = values(smaller, dtype), elementwise.output(data, shape, dtype)
    copy(placed(data, x), data.draw(st.booleans()), out)
    assert_same_bits(take_result(out), np.broadcast_to(x, shape))


@pytest.mark.parametrize("dtype", HALVES)
def test_copy_keeps_every_bit_also_onto_itself(copy, dtype):
    x = np.arange(65536, dtype=np.uint16).view(dtype).reshape(256, 256)
    out = output(x.shape, dtype)
    copy(x.T, False, out)
    copy(out, False, out)
    assert_same_bits(take_result(out), x.T)


def test_what_copy_refuses(copy):
    x = values((2, 3), "float32")
    assert_refused(copy, ValueError, "src is [2, 3]; ... out's [3]", x, False, x[0].copy())
    assert_refused(copy, ValueError, "src is [2, 3]; ... out's [3, 2]", x, False, x.T.copy())
    assert_refused(copy, ValueError, "out overlaps src", x[:, 1:], False, x[:, :2])
    assert_refused(copy, TypeError, "out is int32", x, False, x.astype("int32"))


@pytest.mark.parametrize("dtype", EVERY_DTYPE)
def test_fill_converts_as_cast_does(fill, dtype):
    tensors = [np.array([2**63 - 1]), np.array(-2.5, "bfloat16"), np.array([[True]])]
    on_host = [devices.OnHost(tensor) for tensor in tensors]
    for value in [*FLOAT_EDGES, 1 + 2**-50, -3, *on_host, *tensors]:
        out = output(131, dtype)
        assert fill(out, value, out) is None
        exact = getattr(value, "array", value)
        exact = exact if isinstance(exact, np.ndarray) else np.array(float(value))
        assert_converted(take_result(out), exact.reshape(1))


@few_examples
@given(data=st.data())
def test_fill_in_any_layout_leaves_its_input(fill, data):
    dtype = data.draw(elementwise.dtypes(fill, EVERY_DTYPE))
    x = values(data.draw(elementwise.shapes()), dtype)
    source, out = placed(data, x), elementwise.output(data, x.shape, dtype)
    fill(source, 7.0, out)
    assert_same_bits(take_result(out), np.full_like(x, 7))
    assert_same_bits(take_result(source), x)


def test_what_fill_refuses(fill):
    x = values(3, "float32")
    assert_refused(fill, ValueError, "value is [3]; expected one element", x, x.copy(), x)
    assert_refused(fill, ValueError, "out is [3]; expected [2]", x[:2], 1.0, x)
    assert_refused(fill, TypeError, "out is float32; expected int8", x.astype("int8"), 1.0, x)
    assert_refused(fill, TypeError, "value is missing", x, None, x)


@few_examples
@given(data=st.data())
def test_cat_along_any_dimension_in_any_layout(cat, data):
    dtype = data.draw(elementwise.dtypes(cat, EVERY_DTYPE))
    shape = list(data.draw(elementwise.shapes(least_rank=1)))
    dim = data.draw(st.integers(-len(shape), len(shape) - 1))
    parts = []
    for size in data.draw(st.lists(st.sampled_from([0, 1, 2, 19]), min_size=1, max_size=4)):
        shape[dim] = size
        parts.append(values(shape, dtype, len(parts)))
    expected = np.concatenate(parts, dim)
    out = elementwise.output(data, expected.shape, dtype)
    cat([placed(data, part) for part in parts], dim, out)
    assert_same_bits(take_result(out), expected)


@pytest.mark.big
def test_cat_of_large_parts(cat):
    parts = [values((300, width), "float32", width) for width in (1, 700, 129)]
    out = output((300, 830), "float32")
    cat(parts, 1, out)
    assert_same_bits(take_result(out), np.concatenate(parts, 1))


def test_cat_at_offsets_past_2_to_the_31(cat):
    x, out = values((2, 5), "int8"), elementwise.far_apart(arrays.blank((3, 5), "int8"))
    cat([elementwise.far_apart(x), x[:1]], 0, out)
    assert_same_bits(out, x[[0, 1, 0]])


def test_what_cat_refuses(cat):
    x, out = values((2, 3), "float32"), values((4, 3), "float32")
    for error, message, *arguments in [
        (ValueError, "tensors is empty", [], 0, out),
        (ValueError, "dim is 2; expected -2 to 1", [x, x], 2, out),
        (ValueError, "tensors[0] is []", [x[0, 0, ...]], 0, out),
        (ValueError, "tensors[1] is [2, 2]", [x, x[:, :2]], 0, out),
        (ValueError, "tensors[1] is [3]", [x, x[0]], 0, out),
        (ValueError, "out is [4, 3]; expected [2, 6]", [x, x], 1, out),
        (ValueError, "out overlaps tensors", [x, out[:2]], 0, out),
        (TypeError, "tensors[1] is int32", [x, x.astype("int32")], 0, out),
        (TypeError, "out is int32", [x, x], 0, out.astype("int32")),
    ]:
        assert_refused(cat, error, message, *arguments)
