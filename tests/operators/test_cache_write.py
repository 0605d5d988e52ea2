"""The three writers of a paged cache, on every device."""

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.arrays import HALVES, MODEL_DTYPES, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.float8 import FLOAT8, quantized
from harness.refusals import assert_refused
from harness.runners import flagged
from hypothesis import given
from hypothesis import strategies as st

ONE = np.ones(1, "float32")


def after_writing(cache, source, slots):
    """`cache` is `[blocks, P, H, D]`."""
    cache = cache.copy()
    for token, slot in enumerate(slots):
        if slot >= 0:
            cache[divmod(slot, cache.shape[1])] = source[token]
    return cache


def draw_call(runner, data, dtype=None, cache_dtype=None):
    """Slots, then for the keys and for the values a source and a cache `[blocks, P, H, D]`."""
    draw = data.draw
    dtype = dtype or draw(elementwise.dtypes(runner, [*arrays.FLOATS, "int8"]))
    blocks, page, heads = 3, draw(st.sampled_from([4, 1, 5])), draw(st.sampled_from([2, 1, 3]))
    slots = draw(st.permutations([*range(blocks * page), -1, -1, -7]))[: draw(st.integers(0, 6))]
    padded, sides = len(slots) + draw(st.sampled_from([0, 2])), []
    for seed in (1, 2):
        head = heads, draw(st.sampled_from([8, 24, 40]))
        cache = random((blocks, page, *head), cache_dtype or dtype, seed)
        sides.append((random((padded, *head), dtype, seed + 2), cache))
    return np.array(slots, draw(st.sampled_from(["int64", "int32"]))), *sides


def as_key_cache(cache, x):
    return cache.reshape(*cache.shape[:3], -1, x).transpose(0, 2, 3, 1, 4)


def as_value_cache(cache):
    return cache.transpose(0, 2, 3, 1)


@few_examples
@given(data=st.data())
def test_flash_in_any_layout(reshape_and_cache_flash, data):
    slots, *sides = draw_call(reshape_and_cache_flash, data)
    (key, key_cache), (value, value_cache) = ([placed(data, x) for x in side] for side in sides)
    scales = 3 * ONE, np.full(key.shape[1], 5, "float32")
    arguments = key, value, placed(data, slots), *scales, "auto", key_cache, value_cache
    assert reshape_and_cache_flash(*arguments) is None
    for view, (source, cache) in zip((key_cache, value_cache), sides, strict=True):
        assert_same_bits(take_result(view), after_writing(cache, source, slots))


@few_examples
@given(data=st.data())
def test_the_deprecated_name_in_any_layout(paged_caching_infinilm, data):
    slots, *sides = draw_call(paged_caching_infinilm, data)
    views = [placed(data, cache.swapaxes(1, 2)) for _, cache in sides]
    paged_caching_infinilm(*(placed(data, source) for source, _ in sides), slots, *views)
    for view, (source, cache) in zip(views, sides, strict=True):
        assert_same_bits(take_result(view).swapaxes(1, 2), after_writing(cache, source, slots))


@pytest.mark.parametrize("names", [["auto"], [*FLOAT8]], ids=["auto", "fp8"])
@few_examples
@given(data=st.data(), x=st.sampled_from([8, 4, 1]))
def test_reshape_and_cache_in_any_layout(reshape_and_cache, names, data, x):
    name = data.draw(st.sampled_from(names))
    dtypes = () if name == "auto" else (data.draw(st.sampled_from(MODEL_DTYPES)), "uint8")
    slots, (key, keys), (value, values) = draw_call(reshape_and_cache, data, *dtypes)
    caches = placed(data, as_key_cache(keys, x)), placed(data, as_value_cache(values))
    scales = np.array(0.3, "float32"), np.array([0.004], "float32")
    reshape_and_cache(placed(data, key), placed(data, value), *caches, slots, *scales, name)
    if name != "auto":
        key, value = quantized(key, scales[0], name), quantized(value, scales[1], name)
    assert_same_bits(take_result(caches[0]), as_key_cache(after_writing(keys, key, slots), x))
    assert_same_bits(take_result(caches[1]), as_value_cache(after_writing(values, value, slots)))


@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2"])
@pytest.mark.parametrize("dtype", HALVES)
def test_every_half_rounds_to_nearest_even_and_saturates(reshape_and_cache, dtype, name):
    every = np.arange(65536, dtype=np.uint16).view(dtype).reshape(256, 2, 128)
    keys, values = (np.zeros((16, 16, 2, 128), "uint8") for _ in range(2))
    caches, scale = (as_key_cache(keys, 16), as_value_cache(values)), 0.7 * ONE
    reshape_and_cache(every, every, *caches, np.arange(256), ONE, scale, name)
    for cache, divisor in ((keys, ONE), (values, scale)):
        codes = cache.reshape(every.shape), quantized(every, divisor, name)
        # A GPU's division drops the sign of NaN.
        assert_same_bits(*(np.where(code == 0xFF, 0x7F, code) for code in codes))


def test_flash_writes_fp8(reshape_and_cache_flash):
    sources, before = random((2, 3, 2, 24), "float32"), random((2, 2, 4, 2, 24), "uint8")
    slots, scales, caches = np.array([6, -1, 0]), np.float32([[0.3], [0.004]]), before.copy()
    reshape_and_cache_flash(*sources, slots, *scales, "fp8", *caches)
    for cache, old, source, scale in zip(caches, before, sources, scales, strict=True):
        assert_same_bits(cache, after_writing(old, quantized(source, scale, "fp8"), slots))


def test_the_last_token_with_a_slot_stays_on_any_number_of_threads(reshape_and_cache_flash):
    elementwise.only_on_the_cpu(reshape_and_cache_flash)
    sources = random((2, 400, 3, 64), "float32")
    slots, before = np.random.default_rng(0).integers(-1, 64, 400), random((2, 5, 16, 3, 64), "f4")

    def call():
        caches = before.copy()
        reshape_and_cache_flash(*sources, slots, ONE, ONE, "auto", *caches)
        return caches

    expected = [after_writing(*side, slots) for side in zip(before, sources, strict=True)]
    assert_same_bits(elementwise.on_any_number_of_threads(call), np.stack(expected))


def test_offsets_past_2_to_the_31(reshape_and_cache_flash):
    source, before = random((2, 1, 8), "float16"), random((2, 4, 1, 8), "float16", 1)
    key, *caches = map(elementwise.far_apart, (source, before, before))
    slots = np.array([2, 7], "int32")
    reshape_and_cache_flash(key, source, slots, ONE, ONE, "auto", *caches)
    for cache in caches:
        assert_same_bits(cache, after_writing(before, source, slots))


def valid_flash_call():
    key, value = random((2, 3, 2, 8), "float32")
    key_cache, value_cache = random((2, 5, 4, 2, 8), "float32")
    sources = {"key": key, "value": value, "slots": np.arange(3), "k_scale": ONE, "v_scale": ONE}
    return sources | {"name": "auto", "key_cache": key_cache, "value_cache": value_cache}


@pytest.mark.parametrize("slot", [np.int64(20), np.int64(2**32), np.uint64(2**63)])
def test_a_slot_out_of_range(reshape_and_cache_flash, slot):
    arguments = valid_flash_call() | {"slots": np.array([0, 19, slot], slot.dtype)}
    if reshape_and_cache_flash.refuses_bad_indices:
        message = f"slot_mapping holds {slot}; expected one of the 20 slots"
        assert_refused(reshape_and_cache_flash, ValueError, message, *arguments.values())
        return
    sides = "key", "value"
    expected = [after_writing(arguments[f"{x}_cache"], arguments[x], [0, 19]) for x in sides]
    with flagged("a slot out of range"):
        reshape_and_cache_flash(*arguments.values())
    assert_same_bits(np.stack([arguments[f"{x}_cache"] for x in sides]), np.stack(expected))


def test_what_flash_refuses(reshape_and_cache_flash):
    valid = valid_flash_call()
    key, cache = valid["key"], valid["value_cache"]
    for error, message, change in [
        (TypeError, "slot_mapping is float64", {"slots": np.ones(3)}),
        (TypeError, "value is float16", {"value": key.astype("float16")}),
        (TypeError, "value_cache is float16", {"value_cache": cache.astype("float16")}),
        (TypeError, "k_scale is float64", {"k_scale": np.ones(1)}),
        (ValueError, "v_scale is [3]", {"v_scale": np.ones(3, "float32")}),
        (ValueError, "kv_cache_dtype is 'int8'; expected 'auto'", {"name": "int8"}),
        (TypeError, "key_cache is float32; expected uint8", {"name": "fp8"}),
        (TypeError, "key_cache is float64", {"key_cache": cache.astype("float64")}),
        (ValueError, "slot_mapping is ...; expected rank 1", {"slots": np.array([[0, 1, 2]])}),
        (ValueError, "at least the 4 tokens", {"slots": np.arange(4)}),
        (ValueError, "key is ...; expected rank 3", {"key": key[0]}),
        (ValueError, "value_cache is ...; expected rank 4", {"value_cache": cache[0]}),
        (ValueError, "value_cache is ... H = 2 and D = 8", {"value_cache": cache[:, :, :1]}),
        (ValueError, "value_cache is ... H = 2 and D = 8", {"value_cache": cache[..., :7]}),
        (ValueError, "has 4 blocks of 4 slots; expected 5 of 4", {"value_cache": cache[1:]}),
        (ValueError, "has 5 blocks of 3 slots; expected 5 of 4", {"value_cache": cache[:, 1:]}),
        (ValueError, "key_cache overlaps value_cache", {"key_cache": cache}),
    ]:
        assert_refused(reshape_and_cache_flash, error, message, *(valid | change).values())


def test_what_reshape_and_cache_refuses(reshape_and_cache):
    key, _, slots, _, _, _, keys, values = valid_flash_call().values()
    wide, pair = key.astype("float64"), np.ones(2, "float32")
    caches = as_key_cache(keys, 4), as_value_cache(values)
    for error, message, source, scale, name in [
        (ValueError, "kv_cache_dtype is 'int8'", key, ONE, "int8"),
        (ValueError, "k_scale is [2]; expected one element", key, pair, "auto"),
        (ValueError, "expected [blocks, H, D / x, P, x] ... D = 4", key[..., :4], ONE, "auto"),
        (TypeError, "key_cache is float32; expected uint8", key, ONE, "fp8"),
        (TypeError, "key is float64; an fp8 cache needs", wide, ONE, "fp8"),
    ]:
        arguments = source, source, *caches, slots, scale, ONE, name
        assert_refused(reshape_and_cache, error, message, *arguments)
