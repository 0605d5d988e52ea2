"""Caches of another dtype than the keys and queries."""

import numpy as np
import pytest
from harness import attention
from harness.arrays import MODEL_DTYPES, assert_equal, blank, output, random, take_result
from harness.attention import attend, prefix_sums
from harness.elementwise import assert_same_bits
from harness.float8 import FLOAT8, dequantized, quantized
from harness.refusals import assert_refused
from hypothesis import given, settings
from hypothesis import strategies as st

ONE = np.ones(1, "float32")
few_examples = settings(max_examples=settings.default.max_examples // 5)


class Format:
    """A drawn way to cache that many key heads."""

    def __init__(self, draw, heads):
        self.name = draw(st.sampled_from([*MODEL_DTYPES, *FLOAT8]))
        self.is_fp8 = self.name in FLOAT8
        self.dtype = "uint8" if self.is_fp8 else self.name
        counts = [draw(st.sampled_from([1, heads])) for _ in "kv"]
        self.scales = [
            np.linspace(x, 2 * x, count, dtype="float32")[::-1]
            for x, count in zip((0.3, 0.004), counts, strict=True)
        ]
        self.keywords = {
            "k_scale": self.scales[0],
            "v_scale": self.scales[1],
            "kv_cache_dtype": self.name if self.is_fp8 else "auto",
        }

    def stored(self, k, v):
        if not self.is_fp8:
            return [x.astype("float32").astype(self.name) for x in (k, v)]
        return [
            quantized(x, s[:, None], self.name) for x, s in zip((k, v), self.scales, strict=True)
        ]

    def meant(self, k, v):
        if not self.is_fp8:
            return k, v
        return [
            dequantized(x, s[:, None], self.name) for x, s in zip((k, v), self.scales, strict=True)
        ]


def draw_tokens(draw, queries, keys):
    """q, k and v, and a format for the last two."""
    dtype, size = draw(st.sampled_from(MODEL_DTYPES)), draw(st.sampled_from([64, 7, 48]))
    key_heads, group = draw(st.sampled_from([(3, 3), (2, 1), (1, 11)]))
    q = random((queries, key_heads * group, size), dtype)
    return q, *random((2, keys, key_heads, size), dtype, 1), Format(draw, key_heads)


@few_examples
@given(data=st.data())
def test_a_paged_cache_is_written(reshape_and_cache_flash, data):
    _, k, v, form = draw_tokens(data.draw, 0, 30)
    place = attention.placer(data.draw)
    (k_expected, table), (v_expected, _) = (attention.paged([x], 7) for x in form.stored(k, v))
    caches = [place(blank(k_expected.shape, form.dtype)) for _ in "kv"]
    slots = np.ravel_multi_index(attention.slots(table[0], 7, 0, 30), k_expected.shape[:2])
    reshape_and_cache_flash(place(k), place(v), slots, *form.keywords.values(), *caches)
    assert_same_bits(take_result(caches[0]), k_expected)
    assert_same_bits(take_result(caches[1]), v_expected)


@few_examples
@given(data=st.data(), queries=st.sampled_from([1, 2, 40]))
def test_a_paged_cache_is_read(flash_attn_varlen_func, data, queries):
    q, k, v, form = draw_tokens(data.draw, queries, 150)
    place, stored = attention.placer(data.draw), form.stored(k, v)
    (k_cache, table), (v_cache, _) = (attention.paged([x], 7) for x in stored)
    out, options = output(q.shape, q.dtype), data.draw(attention.options)
    arguments = *map(place, (q, k_cache, v_cache)), prefix_sums([queries]), prefix_sums([150]), out
    attention.varlen(
        flash_attn_varlen_func, *arguments, options, block_table=table, **form.keywords
    )
    attend(q, *form.meant(*stored), options).check(take_result(out))


@few_examples
@given(data=st.data(), new=st.sampled_from([1, 20]), turns=st.booleans())
def test_appending_converts(flash_attn_with_kvcache, data, new, turns):
    q, k, v, form = draw_tokens(data.draw, new, 70)
    tokens = {"k": k[None, -new:].copy(), "v": v[None, -new:], "cache_seqlens": 70 - new}
    meant_q = q
    if turns:  # By a right angle, which is exact.
        cos, sin = np.zeros((70, 3), "float32"), np.ones((70, 3), "float32")
        tokens |= {"rotary_cos": cos, "rotary_sin": sin}
        meant_q, k[-new:] = (attention.rotate(x, cos[:1], sin[:1], True) for x in (q, k[-new:]))
    place, stored = attention.placer(data.draw), form.stored(k, v)
    caches = [place(x[None]) for x in stored]
    for cache in caches:
        cache[:, -new:] = 1
    tokens |= {name: place(tokens[name]) for name in "kv"}
    out = output((1, *q.shape), q.dtype)
    attention.kvcache(flash_attn_with_kvcache, q[None], *caches, out, **tokens, **form.keywords)
    for cache, expected in zip(caches, stored, strict=True):
        assert_same_bits(take_result(cache)[0], expected)
    attend(meant_q, *form.meant(*stored)).check(take_result(out)[0])


@pytest.mark.smoke
@pytest.mark.parametrize("name", [*MODEL_DTYPES, "fp8_e4m3", "fp8_e5m2"])
@pytest.mark.parametrize("queries", [1, 9])
def test_a_context_long_enough_to_split(flash_attn_with_kvcache, name, queries):
    choices = iter([name, 2, 2])
    form, q = Format(lambda _: next(choices), 2), random((queries, 4, 16), "bfloat16")
    k, v = form.stored(*random((2, 600, 2, 16), "bfloat16", 1))
    out = output((1, *q.shape), q.dtype)
    attention.kvcache(flash_attn_with_kvcache, q[None], k[None], v[None], out, **form.keywords)
    attend(q, *form.meant(k, v)).check(take_result(out)[0])


@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2"])
@pytest.mark.parametrize("queries", [1, 17])
@pytest.mark.parametrize("step", [1, -1])
def test_every_fp8_code_as_a_value(flash_attn_with_kvcache, name, queries, step):
    v = np.arange(256, dtype="uint8").reshape(1, 1, 1, 256)[..., ::step]
    q, out = np.zeros((2, 1, queries, 1, 256), "float32")
    flash_attn_with_kvcache(q, v * 0, v, k_scale=ONE, v_scale=ONE, kv_cache_dtype=name, out=out)
    assert_equal(out, dequantized(v, 1, name))


@pytest.mark.parametrize("size", [1, 8])
def test_scales_of_any_shape_are_written_with(reshape_and_cache_flash, size):
    scales = np.arange(1, 9, dtype="float32").reshape(2, 4).T
    source, caches = random((1, 8, size), "float32"), blank((2, 1, 1, 8, size), "uint8")
    reshape_and_cache_flash(source, source, np.array([0]), scales, scales, "fp8", *caches)
    assert_equal(caches, quantized(source, scales.reshape(8, 1), "fp8"))


def test_scales_of_any_shape_are_read_with(flash_attn_with_kvcache):
    scales = np.arange(1, 7, dtype="float32").reshape(2, 3).T
    q, out = np.zeros((2, 1, 1, 6, 8), "float32")
    v = np.full(q.shape, 50, "uint8")
    flash_attn_with_kvcache(q, v, v, k_scale=scales, v_scale=scales, kv_cache_dtype="fp8", out=out)
    assert_equal(out, dequantized(v, scales.reshape(6, 1), "fp8"))


def test_what_attention_refuses(flash_attn_with_kvcache):
    q, codes = random((1, 1, 2, 8), "float32"), np.zeros((1, 3, 2, 8), "uint8")
    valid = {"k_cache": codes, "v_cache": codes, "k_scale": ONE, "v_scale": ONE}
    valid |= {"kv_cache_dtype": "fp8", "out": q.copy()}
    wide = dict.fromkeys(["k_cache", "v_cache"], codes.astype("float64"))
    for error, message, change in [
        (TypeError, "k_cache is uint8...kv_cache_dtype", {"kv_cache_dtype": "auto"}),
        (TypeError, "k_cache is float64; expected uint8", wide),
        (TypeError, "k_cache is float64; expected float16", wide | {"kv_cache_dtype": "auto"}),
        (TypeError, "v_cache is int8", {"v_cache": codes.view("int8")}),
        (TypeError, "v_scale is float64", {"v_scale": np.ones(1)}),
        (ValueError, "kv_cache_dtype is 'int8'", {"kv_cache_dtype": "int8"}),
        (ValueError, "k_scale is absent", {"k_scale": None}),
        (ValueError, "k_scale is [3]", {"k_scale": np.ones(3, "float32")}),
    ]:
        assert_refused(flash_attn_with_kvcache, error, message, q, **valid | change)
