"""`copy_blocks`."""

import numpy as np
import pytest
import torch
from harness import elementwise
from harness.arrays import random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused, assert_refused_or_flagged
from hypothesis import given
from hypothesis import strategies as st
from infini import ops


def after_copying(cache, mapping):
    cache = cache.copy()
    for source, destination in mapping:
        cache[destination] = cache[source]
    return cache


caches = st.lists(
    st.builds(
        random,
        st.sampled_from([(5, 4, 2, 8), (5, 3), (5,), (5, 0, 2)]),
        st.sampled_from(["bfloat16", "float32", "uint8"]),
        st.integers(0, 9),
    ),
    max_size=2,
)
blocks = st.integers(0, 4)


@few_examples
@given(st.data(), caches, caches, st.lists(st.tuples(blocks, blocks), max_size=6))
def test_rows_apply_in_order_in_any_layout(copy_blocks, data, keys, values, rows):
    mapping = np.array(rows, data.draw(st.sampled_from(["int64", "int32"]))).reshape(-1, 2)
    views = [[placed(data, cache) for cache in side] for side in (keys, values)]
    copy_blocks(*views, placed(data, mapping))
    for view, cache in zip(views[0] + views[1], keys + values, strict=True):
        assert_same_bits(take_result(view), after_copying(cache, rows))


def test_a_long_chain_of_copies(copy_blocks):
    cache = np.arange(1300, dtype="int32")
    mapping = np.stack([np.arange(1200), np.arange(1, 1201)], 1)
    expected = after_copying(cache, mapping)
    copy_blocks([cache], [], mapping)
    assert_same_bits(cache, expected)


def test_on_any_number_of_threads(copy_blocks):
    before = random((6, 20, 16, 2, 64), "float32")
    mapping = np.random.default_rng(0).integers(0, 20, (50, 2))

    def call():
        layers = before.copy()
        copy_blocks(list(layers[::2]), list(layers[1::2]), mapping)
        return layers

    expected = np.stack([after_copying(cache, mapping) for cache in before])
    assert_same_bits(elementwise.on_any_number_of_threads(call), expected)


def test_refusals(copy_blocks):
    keys, values = random((2, 5, 4), "float32")
    pair = np.array([[0, 1]])
    for error, message, value_cache, mapping in [
        (ValueError, "block_mapping is [2]", values, pair[0]),
        (ValueError, "block_mapping is [2, 1]; expected [2, 2]", values, pair.T),
        (TypeError, "block_mapping is float64", values, pair / 1),
        (ValueError, "value_caches has a cache of 4 blocks; expected 5", values[1:], pair),
        (ValueError, "value_caches is []", values[0, 0, ...], pair),
        (ValueError, "key_caches overlaps value_caches", keys, pair),
    ]:
        assert_refused(copy_blocks, error, message, [keys], [value_cache], mapping)


def test_a_block_out_of_range(copy_blocks):
    keys, values = random((2, 5, 4), "float32")
    for row, message in ([2, 5], "holds 5; expected one of the 5"), ([-1, 2], "holds -1"):
        arguments = [keys], [values], np.array([[0, 1], row])
        assert_refused_or_flagged(copy_blocks, message, "a block out of range", *arguments)


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_autograd_notices_the_write():
    layers = [torch.zeros(2, 3) for _ in range(3)]
    ops.copy_blocks(layers[:2], (layers[2],), torch.tensor([[0, 1]]))
    assert [cache._version for cache in layers] == [1, 1, 1]
