"""Caches of another dtype than the keys and queries: only our CPU kernels take them."""

import numpy as np
import pytest
from harness import attention
from harness.arrays import assert_equal, blank, output, random, take_result
from harness.attention import DTYPES, attend, prefix_sums
from harness.elementwise import assert_same_bits
from harness.float8 import FLOAT8, dequantized, quantized
from harness.refusals import assert_refused
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops

ONE = np.ones(1, "float32")
few_examples = settings(max_examples=settings.default.max_examples // 5)


def on_our_cpu_kernels(test):
    return pytest.mark.needs("cpu")(pytest.mark.needs("native")(test))


class Format:
    """A drawn way to cache that many key heads."""

    def __init__(self, draw, heads):
        self.name = draw(st.sampled_from([*DTYPES, *FLOAT8]))
        self.is_fp8 = self.name in FLOAT8
        self.dtype = "uint8" if self.is_fp8 else self.name
        count = draw(st.sampled_from([1, heads]))
        self.scales = [np.linspace(x, 2 * x, count, dtype="float32") for x in (0.3, 0.004)]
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
    dtype, size = draw(st.sampled_from(DTYPES)), draw(st.sampled_from([64, 7, 48]))
    key_heads, group = draw(st.sampled_from([(3, 3), (2, 1), (1, 11)]))
    q = random((queries, key_heads * group, size), dtype)
    return q, *random((2, keys, key_heads, size), dtype, 1), Format(draw, key_heads)


@on_our_cpu_kernels
@few_examples
@given(data=st.data(), queries=st.sampled_from([1, 2, 40]))
def test_a_paged_cache_is_written_and_read(isa, data, queries):
    q, k, v, form = draw_tokens(data.draw, queries, 150)
    place, stored = attention.placer(data.draw), form.stored(k, v)
    (k_expected, table), (v_expected, _) = (attention.paged([x], 7) for x in stored)
    caches = [place(blank(k_expected.shape, form.dtype)) for _ in "kv"]
    slots = np.ravel_multi_index(attention.slots(table[0], 7, 0, 150), k_expected.shape[:2])
    ops.reshape_and_cache_flash(place(k), place(v), slots, *form.keywords.values(), *caches)

    out, options = output(q.shape, q.dtype), data.draw(attention.options)
    arguments = place(q), *caches, prefix_sums([queries]), prefix_sums([150]), out, options
    attention.varlen(ops.flash_attn_varlen_func, *arguments, block_table=table, **form.keywords)
    assert_same_bits(take_result(caches[0]), k_expected)
    assert_same_bits(take_result(caches[1]), v_expected)
    attend(q, *form.meant(*stored), options).check(take_result(out))


@on_our_cpu_kernels
@few_examples
@given(data=st.data(), new=st.sampled_from([1, 20]))
def test_appending_converts(isa, data, new):
    q, k, v, form = draw_tokens(data.draw, new, 70)
    place, stored = attention.placer(data.draw), form.stored(k, v)
    caches = [place(x[None]) for x in stored]
    for cache in caches:
        cache[:, -new:] = 1
    out = output((1, *q.shape), q.dtype)
    tokens = {"k": place(k[None, -new:]), "v": place(v[None, -new:]), "cache_seqlens": 70 - new}
    attention.kvcache(ops.flash_attn_with_kvcache, q[None], *caches, out, **tokens, **form.keywords)
    for cache, expected in zip(caches, stored, strict=True):
        assert_same_bits(take_result(cache)[0], expected)
    attend(q, *form.meant(*stored)).check(take_result(out)[0])


@on_our_cpu_kernels
@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2"])
@pytest.mark.parametrize("queries", [1, 16])
def test_every_fp8_code_as_a_value(isa, name, queries):
    v = np.arange(256, dtype="uint8").reshape(1, 1, 1, 256)
    q, out = np.zeros((2, 1, queries, 1, 256), "float32")
    ops.flash_attn_with_kvcache(q, v * 0, v, k_scale=ONE, v_scale=ONE, kv_cache_dtype=name, out=out)
    assert_equal(out, dequantized(v, 1, name))


def is_our_cpu_kernel(runner):
    return (runner.device.platform, runner.provider) == ("cpu", "native")


@pytest.mark.parametrize(("dtype", "name"), [("float16", "auto"), ("uint8", "fp8")])
def test_others_decline_to_read(flash_attn_with_kvcache, dtype, name):
    q, cache = random((1, 1, 2, 8), "float32"), np.zeros((1, 3, 2, 8), dtype)
    keywords = {"k_scale": ONE, "v_scale": ONE, "kv_cache_dtype": name, "out": q.copy()}
    if is_our_cpu_kernel(flash_attn_with_kvcache):
        flash_attn_with_kvcache(q, cache, cache, **keywords)
        assert_equal(keywords["out"], 0)
    else:
        refusal = NotImplementedError, "declines: it can't read keys of another dtype"
        assert_refused(flash_attn_with_kvcache, *refusal, q, cache, cache, **keywords)


@pytest.mark.parametrize(
    ("dtype", "name", "objection"),
    [("float16", "auto", "another dtype than the keys"), ("uint8", "fp8", "for each head")],
)
def test_others_decline_to_write(reshape_and_cache_flash, dtype, name, objection):
    source, caches = np.zeros((1, 2, 8), "float32"), np.ones((2, 1, 1, 2, 8), dtype)
    arguments = source, source, np.array([0]), ONE, np.ones(2, "float32"), name, *caches
    if is_our_cpu_kernel(reshape_and_cache_flash):
        reshape_and_cache_flash(*arguments)
        assert_equal(caches, 0)
    else:
        refusal = NotImplementedError, f"declines: ...{objection}"
        assert_refused(reshape_and_cache_flash, *refusal, *arguments)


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
