"""What the PyTorch provider makes of bad indices on a device, where PyTorch itself would assert."""

import numpy as np
import pytest
from conftest import DEVICES
from harness import arrays, attention, late, runners
from harness.arrays import output, place, random, take_result
from harness.attention import attend
from harness.elementwise import assert_same_bits

pytestmark = pytest.mark.needs("aten")

BAD = [-1, 12, 2**32, 2**63 - 1, -(2**63)]
ONE = np.ones(1, "float32")


@pytest.fixture
def aten(request):
    """Gives the provider's runner of an operator, on the last of the chosen devices."""
    return lambda name: runners.find([name], request.config.stash[DEVICES], ["aten"])[-1]


@pytest.fixture
def flagged(aten):
    """For a call whose kernel is to meet the bad values in some arrays, and raise the flag."""
    if aten("embedding").device.platform == "cpu":
        return lambda cause, *bad: late.arriving_late(bad, cause)
    return lambda cause, *bad: runners.flagged(cause)


def test_a_bad_token_gives_zeros_and_scales_no_row(aten, flagged):
    weight, out = random((12, 3), "float32"), output((len(BAD), 3), "float32")
    before, tokens = weight.copy(), np.array(BAD)
    with flagged("a token out of range", tokens):
        aten("embedding")(tokens, weight, None, 0.1, 2.0, False, False, out)
    arrays.assert_equal(take_result(out), 0)
    assert_same_bits(weight, before)


@pytest.mark.parametrize("last", [0, 7, -1])
def test_a_bad_slot_is_skipped(aten, flagged, last):
    slots, expected = np.array([*BAD, last]), random((3, 4, 1, 8), "float16")
    source, caches = random((len(slots), 1, 8), "float16", 1), [place(expected) for _ in "kv"]
    with flagged("a slot out of range", slots):
        aten("reshape_and_cache_flash")(source, source, slots, ONE, ONE, "auto", *caches)
    if last >= 0:
        expected[divmod(last, 4)] = source[-1]
    for cache in caches:
        assert_same_bits(take_result(cache), expected)


def test_a_bad_position_turns_nothing(aten, flagged):
    before = random((len(BAD), 8), "float32")
    query, positions = place(before), np.array(BAD)
    with flagged("a position out of range", positions):
        aten("rotary_embedding")(positions, query, None, random((12, 8), "float32"), 8, True)
    assert_same_bits(take_result(query), before)


@pytest.mark.parametrize("name", ["block_table", "cache_batch_idx"])
def test_a_bad_page_or_row_is_neither_seen_nor_written(aten, flagged, name):
    indices = np.array([*BAD, 3])
    q, new = (random((len(indices), 1, 1, 8), "float32", seed) for seed in (1, 2))
    expected, out = random((12, 4, 1, 8), "float32"), output(q.shape, "float32")
    caches = [place(expected) for _ in "kv"]
    extras = {name: indices[:, None] if name == "block_table" else indices, "k": new, "v": new}
    with flagged("a page" if name == "block_table" else "cache row", indices):
        attention.kvcache(
            aten("flash_attn_with_kvcache"), q, *caches, out, cache_seqlens=3, **extras
        )

    expected[3, 3], out = new[-1, 0], take_result(out)
    arrays.assert_equal(out[:-1], 0)
    attend(q[-1], expected[3], expected[3]).check(out[-1])
    for cache in caches:
        assert_same_bits(take_result(cache), expected)


def test_a_bad_length_is_clamped(aten, flagged):
    q, k = (random((len(BAD), n, 1, 8), "float32", n) for n in (1, 11))
    out, lengths = output(q.shape, "float32"), np.array(BAD)
    with flagged("a length", lengths):
        attention.kvcache(aten("flash_attn_with_kvcache"), q, k, k, out, cache_seqlens=lengths)
    for b, result in enumerate(take_result(out)):
        keys = k[b, : max(BAD[b], 0)]
        attend(q[b], keys, keys).check(result)


def test_bad_prefix_sums_are_clamped(aten, flagged):
    q, k = random((5, 1, 8), "float32"), random((7, 1, 8), "float32", 1)
    starts, out = np.array([-(2**63), 2, 2**63 - 1, 0]), output(q.shape, "float32")
    with flagged("prefix sum", starts):
        aten("flash_attn_varlen_func")(q, k, k, starts, starts, 5, 7, out)
    out = take_result(out)
    attend(q[:2], k[:2], k[:2]).check(out[:2])
    attend(q[2:], k[2:], k[2:]).check(out[2:])


def test_a_sampler_s_bad_row_nan_and_negative_temperature(aten, flagged):
    logits, out = np.float32([[1, 2], [3, np.nan], [5, 4]]), output(4, "int32")
    options = np.array([3, -1, 1, 2]), "joint", True, True, 0, 0, np.float32([1, 1, 1, -1])
    with flagged(
        "a row out of range.* temperature.* NaN in the logits", logits, options[0], options[-1]
    ):
        aten("top_k_top_p_sampling_from_logits")(logits, None, None, *options, out)
    arrays.assert_equal(take_result(out), [-1, -1, -1, 0])


@pytest.mark.parametrize(
    ("side", "sums"),
    [
        (0, [-1, 2, 4]),
        (0, [0, 2, 1]),
        (0, [0, 1, 5]),
        (0, [3, 4, 6]),
        (1, [-1, 2, 4]),
        (1, [0, 2, 6]),
    ],
)
def test_each_bad_prefix_sum_is_flagged(aten, flagged, side, sums):
    q, starts = random((5, 1, 8), "float32"), np.array([[0, 2, 5], [0, 2, 5]])
    starts[side] = sums
    with flagged("prefix sum", starts):
        aten("flash_attn_varlen_func")(q, q, q, *starts, 3, 3, np.empty_like(q))


@pytest.mark.parametrize(("length", "first"), [(4, 5), (4, -1), (8, 0)])
def test_a_bad_first_key_or_rotary_position_is_flagged(aten, flagged, length, first):
    q, caches = random((1, 1, 1, 8), "float32"), random((2, 1, 12, 1, 8), "float32")
    indices, table = np.array([[length], [first]]), np.ones((8, 4), "float32")
    extras = {"cache_seqlens": indices[0], "cache_leftpad": indices[1], "k": q, "v": q}
    extras |= {"rotary_cos": table, "rotary_sin": table}
    with flagged("first key", indices):
        attention.kvcache(aten("flash_attn_with_kvcache"), q, *caches, np.empty_like(q), **extras)
