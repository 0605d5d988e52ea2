"""What the PyTorch provider makes of bad indices on a device, where PyTorch itself would assert."""

import numpy as np
import pytest
from conftest import DEVICES
from harness import arrays, attention, runners
from harness.arrays import output, place, random, take_result
from harness.attention import attend
from harness.elementwise import assert_same_bits

pytestmark = pytest.mark.needs("aten")

BAD = [-1, 12, 2**32, 2**63 - 1, -(2**63)]
ONE = np.ones(1, "float32")


@pytest.fixture
def aten(request, monkeypatch):
    """Gives the provider's runner of an operator, on the last of the chosen devices."""
    monkeypatch.setenv("INFINI_OPS_ATEN_ACTS_AS_DEVICE", "1")
    return lambda name: runners.find([name], request.config.stash[DEVICES], ["aten"])[-1]


@pytest.mark.parametrize("rows", [12, 0])
def test_a_bad_token_gives_zeros_and_scales_no_row(aten, rows):
    weight, out = random((rows, 3), "float32"), output((len(BAD), 3), "float32")
    before = weight.copy()
    aten("embedding")(np.array(BAD), weight, None, 0.1, 2.0, False, False, out)
    arrays.assert_equal(take_result(out), 0)
    assert_same_bits(weight, before)


@pytest.mark.parametrize("last", [0, 7, -1])
def test_a_bad_slot_is_skipped(aten, last):
    slots, expected = np.array([*BAD, last]), random((3, 4, 1, 8), "float16")
    source, caches = random((len(slots), 1, 8), "float16", 1), [place(expected) for _ in "kv"]
    aten("reshape_and_cache_flash")(source, source, slots, ONE, ONE, "auto", *caches)
    if last >= 0:
        expected[divmod(last, 4)] = source[-1]
    for cache in caches:
        assert_same_bits(take_result(cache), expected)


def test_a_bad_position_turns_nothing(aten):
    before = random((len(BAD), 8), "float32")
    query = place(before)
    aten("rotary_embedding")(np.array(BAD), query, None, random((12, 8), "float32"), 8, True)
    assert_same_bits(take_result(query), before)


@pytest.mark.parametrize("name", ["block_table", "cache_batch_idx"])
def test_a_bad_page_or_row_is_neither_seen_nor_written(aten, name):
    indices = np.array([*BAD, 3])
    q, new = (random((len(indices), 1, 1, 8), "float32", seed) for seed in (1, 2))
    expected, out = random((12, 4, 1, 8), "float32"), output(q.shape, "float32")
    caches = [place(expected) for _ in "kv"]
    extras = {name: indices[:, None] if name == "block_table" else indices, "k": new, "v": new}
    attention.kvcache(aten("flash_attn_with_kvcache"), q, *caches, out, cache_seqlens=3, **extras)

    expected[3, 3], out = new[-1, 0], take_result(out)
    arrays.assert_equal(out[:-1], 0)
    attend(q[-1], expected[3], expected[3]).check(out[-1])
    for cache in caches:
        assert_same_bits(take_result(cache), expected)


def test_a_bad_length_is_clamped(aten):
    q, k = (random((len(BAD), n, 1, 8), "float32", n) for n in (1, 11))
    out = output(q.shape, "float32")
    attention.kvcache(aten("flash_attn_with_kvcache"), q, k, k, out, cache_seqlens=np.array(BAD))
    for b, result in enumerate(take_result(out)):
        keys = k[b, : max(BAD[b], 0)]
        attend(q[b], keys, keys).check(result)


def test_bad_prefix_sums_are_clamped(aten):
    q, k = random((5, 1, 8), "float32"), random((7, 1, 8), "float32", 1)
    starts, out = np.array([-(2**63), 2, 2**63 - 1, 0]), output(q.shape, "float32")
    aten("flash_attn_varlen_func")(q, k, k, starts, starts, 5, 7, out)
    out = take_result(out)
    attend(q[:2], k[:2], k[:2]).check(out[:2])
    attend(q[2:], k[2:], k[2:]).check(out[2:])


def test_a_sampler_s_bad_row_nan_and_negative_temperature(aten):
    logits, out = np.float32([[1, 2], [3, np.nan], [5, 4]]), output(4, "int32")
    options = np.array([3, -1, 1, 2]), "joint", True, True, 0, 0, np.float32([1, 1, 1, -1])
    aten("top_k_top_p_sampling_from_logits")(logits, None, None, *options, out)
    arrays.assert_equal(take_result(out), [-1, -1, -1, 0])
