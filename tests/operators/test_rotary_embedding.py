"""Rotary embedding's results, on every device."""

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.arrays import FLOATS, place, random, take_result
from harness.elementwise import assert_same_bits, placed
from harness.refusals import assert_refused
from harness.runners import flagged
from hypothesis import given, settings
from hypothesis import strategies as st

POSITIONS = 50


def make_table(width, dtype):
    angles = np.outer(np.arange(POSITIONS), 100.0 ** -np.linspace(0, 1, width // 2))
    return np.concatenate([np.cos(angles), np.sin(angles)], -1).astype(dtype)


def make_positions(shape, dtype="int64"):
    return np.random.default_rng(0).integers(0, POSITIONS, shape).astype(dtype)


def assert_turned(result, original, positions, table, is_neox, offset=0, inverse=False):
    """As a product of complex numbers. `original` is `[..., H, head_size]`."""
    width = table.shape[1]
    turning = np.arange(offset, offset + width)
    x, y = np.split(turning, 2) if is_neox else (turning[::2], turning[1::2])
    cos, sin = np.split(table.astype("float64")[positions][..., None, :], 2, -1)
    expected, size = original.astype("float64"), np.zeros(original.shape)
    pairs = (expected[..., x] + 1j * expected[..., y]) * (cos + (-1j if inverse else 1j) * sin)
    expected[..., x], expected[..., y] = pairs.real, pairs.imag
    size[..., x] = size[..., y] = np.abs(pairs)

    result = result.reshape(original.shape)
    computing = 2 * arrays.compute_epsilon(result.dtype) * size
    rounding = arrays.rounding_error(expected, result.dtype)
    arrays.assert_within(result, expected, computing + rounding)
    assert_same_bits(np.delete(result, turning, -1), np.delete(original, turning, -1))


@pytest.mark.smoke
@pytest.mark.parametrize("is_neox", [True, False])
@pytest.mark.parametrize("dtype", FLOATS)
def test_query_and_key_within_one_projection(rotary_embedding, dtype, is_neox):
    original, positions = random((5, 8, 64), dtype), make_positions(5)
    table, qkv = make_table(64, dtype), place(original.reshape(5, -1))
    assert rotary_embedding(positions, qkv[:, :256], qkv[:, 256:384], table, 64, is_neox) is None
    result = take_result(qkv).reshape(original.shape)
    assert_turned(result[:, :6], original[:, :6], positions, table, is_neox)
    assert_same_bits(result[:, 6:], original[:, 6:])


@pytest.mark.parametrize("is_neox", [True, False])
@pytest.mark.parametrize(("width", "offset"), [(32, 8), (32, 4), (24, 0)])
def test_halves_turn_back_by_a_float32_table(rotary_embedding, is_neox, width, offset):
    original, positions = random((2, 3, 2, 48), "bfloat16"), make_positions((2, 3))
    table, query = make_table(width, "float32"), place(original)
    rotary_embedding(positions, query, None, table, 48, is_neox, offset, True)
    assert_turned(take_result(query), original, positions, table, is_neox, offset, True)


@settings(max_examples=50)
@given(data=st.data(), is_neox=st.booleans(), inverse=st.booleans())
def test_any_layout_and_part_of_a_head(rotary_embedding, data, is_neox, inverse):
    draw = data.draw
    dtype, table_dtype = (draw(elementwise.dtypes(rotary_embedding, FLOATS)) for _ in range(2))
    width, offset = draw(st.sampled_from([2, 0, 6, 32, 70])), draw(st.sampled_from([0, 3]))
    head_size = max(offset + width + draw(st.sampled_from([0, 5])), 1)
    tokens = draw(st.lists(st.sampled_from([3, 1, 2, 0]), min_size=1, max_size=2))
    positions = make_positions(tokens, draw(st.sampled_from(["int64", "int32"])))
    table = make_table(width, table_dtype)
    heads = draw(st.sampled_from([[4, 2], [3], [1, 1]]))
    originals = [random((*tokens, count, head_size), dtype, count) for count in heads]
    flat = [x.reshape(*tokens, x.shape[-2] * head_size) for x in originals]
    views = [placed(data, x) for x in (flat if draw(st.booleans()) else originals)]

    query, key = [*views, None][:2]
    attributes = head_size, is_neox, offset, inverse
    rotary_embedding(placed(data, positions), query, key, placed(data, table), *attributes)
    for view, original in zip(views, originals, strict=True):
        assert_turned(take_result(view), original, positions, table, is_neox, offset, inverse)


@pytest.mark.big
@pytest.mark.parametrize("is_neox", [True, False])
def test_many_tokens_and_threads(rotary_embedding, is_neox):
    original, positions = random((3, 67, 5, 80), "float32"), make_positions((3, 67))
    table = make_table(80, "float32")

    def call():
        query = original.copy()
        rotary_embedding(positions, query, None, table, 80, is_neox)
        return query

    result = elementwise.on_any_number_of_threads(call)
    assert_turned(result, original, positions, table, is_neox)


def test_offsets_past_2_to_the_31(rotary_embedding):
    original, positions = random((2, 1, 8), "float16"), np.array([2, 1], "int32")
    query, table = elementwise.far_apart(original), make_table(8, "float16")[:3]
    rotary_embedding(positions, query, None, elementwise.far_apart(table), 8, True)
    assert_turned(query, original, positions, table, True)


@pytest.mark.parametrize("position", [-1, POSITIONS, 2**32])
def test_a_position_out_of_range(rotary_embedding, position):
    original, table = random((2, 1, 8), "float32"), make_table(8, "float32")
    query = original.copy()
    arguments = np.array([1, position]), query, None, table, 8, True
    if rotary_embedding.refuses_bad_indices:
        assert_refused(rotary_embedding, ValueError, f"positions holds {position}; ", *arguments)
        return
    with flagged("a position out of range"):
        rotary_embedding(*arguments)
    assert_turned(query[:1], original[:1], [1], table, True)
    assert_same_bits(query[1], original[1])


def test_refusals(rotary_embedding):
    query = random((2, 16), "float32")
    valid = {
        "positions": np.array([1, 2]),
        "query": query,
        "key": random((2, 1, 8), "float32"),
        "table": make_table(6, "float32"),
        "head_size": 8,
        "is_neox": True,
        "offset": 0,
    }
    for error, message, change in [
        (TypeError, "positions is float64", {"positions": np.ones(2)}),
        (TypeError, "query is int32", {"query": query.astype("int32")}),
        (TypeError, "key is float16", {"key": query.astype("float16")}),
        (TypeError, "cos_sin_cache is int8", {"table": np.ones((3, 6), "int8")}),
        (ValueError, "expected rank 1 or 2", {"positions": np.array(1)}),
        (ValueError, "query is [2, 16]; expected [3, heads", {"positions": np.arange(3)}),
        (ValueError, "query is [2, 15]", {"query": query[:, 1:]}),
        (ValueError, "key is [2, 2, 4]", {"key": random((2, 2, 4), "float32")}),
        (ValueError, "query overlaps key", {"key": query[:, 8:]}),
        (ValueError, "expected rank 2", {"table": np.ones(6, "float32")}),
        (ValueError, "expected an even width", {"table": np.ones((3, 5), "float32")}),
        (ValueError, "at most head_size, 8", {"table": make_table(10, "float32")}),
        (ValueError, "head_size is 0", {"head_size": 0}),
        (ValueError, "rope_dim_offset is 3; expected 0 to 2", {"offset": 3}),
        (ValueError, "rope_dim_offset is -1", {"offset": -1}),
    ]:
        assert_refused(rotary_embedding, error, message, *(valid | change).values())
