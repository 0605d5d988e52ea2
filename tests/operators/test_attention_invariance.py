"""On the CPU, a query's bits depend on that query and its sequence's keys and values alone."""

import itertools

import numpy as np
import pytest
from harness import attention, marks
from harness.arrays import MODEL_DTYPES, bits, blank, random
from harness.attention import CAUSAL, Options, prefix_sums
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops

pytestmark = marks.ON_CPU_KERNELS


def in_one_call(q, k, v, chunks, options=CAUSAL, page_size=None, threads=0, **keywords):
    """The bits of out and lse for some (first, end) ranges of q, each passed as a sequence."""
    starts = prefix_sums([end - first for first, end in chunks])
    ends = [len(k) - len(q) + end for _, end in chunks]
    if page_size:
        (k, table), (v, _) = (attention.paged([x], page_size) for x in (k, v))
        keywords["block_table"] = table.repeat(len(chunks), 0)
    else:
        k, v = (np.concatenate([x[:end] for end in ends]) for x in (k, v))
    q = np.concatenate([q[first:end] for first, end in chunks])
    out, lse = blank((*q.shape[:2], v.shape[-1]), q.dtype), blank(q.shape[:2], "float32")
    ops.set_num_threads(threads)
    arguments = q, k, v, starts, prefix_sums(ends), out, options
    attention.varlen(ops.flash_attn_varlen_func, *arguments, softmax_lse=lse.T, **keywords)
    return np.concatenate([bits(out), bits(lse)[..., None]], -1)


@settings(max_examples=settings.default.max_examples // 5)
@given(data=st.data())
def test_any_chunks_pages_and_threads(isa, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    queries, key_heads, size = pick(70, 9, 30), pick(1, 3), pick(64, 7, 48)
    heads, keys = key_heads * pick(3, 1, 4, 7, 17), queries + pick(0, 50, 230, 740)
    q, cache_dtype = (
        random((queries, heads, size), pick("float32", "float32", "bfloat16")),
        pick(*MODEL_DTYPES),
    )
    k, v = (
        random((keys, key_heads, n), cache_dtype, n + seed)
        for seed, n in enumerate([size, pick(size, 20)], 1)
    )
    options = Options(pick(None, 3.0), True, (pick(-1, -1, 0, 21, 301), -1), pick(0.0, 0.0, 5.0))
    slopes = pick(None, None, np.linspace(0, 0.2, heads, dtype="float32"))
    whole = in_one_call(q, k, v, [(0, queries)], options, threads=1, alibi_slopes=slopes)

    cuts = sorted({0, queries, *data.draw(st.lists(st.integers(0, queries), max_size=5))})
    for chunks in itertools.pairwise(cuts), itertools.pairwise(range(queries + 1)):
        setting = options, pick(16, 1, 7, 256), pick(1, 2, 5)
        result = in_one_call(q, k, v, list(chunks), *setting, alibi_slopes=slopes)
        np.testing.assert_array_equal(result, whole)
    # Alone in a call, a few queries have their keys shared out among threads.
    first = queries - pick(1, 2, 9)
    result = in_one_call(q, k, v, [(first, queries)], options, 16, 5, alibi_slopes=slopes)
    np.testing.assert_array_equal(result, whole[first:])


@pytest.mark.parametrize("keys", [4100, 8200])
def test_where_splits_grow_longer(isa, keys):
    q, k, v = (random((n, h, 32), "float32", n + h) for n, h in [(70, 2), (keys, 1), (keys + 1, 1)])
    whole = in_one_call(q, k, v[1:], [(0, 70)], threads=1)
    for first, end in (69, 70), (60, 61), (50, 70):
        result = in_one_call(q, k, v[1:], [(first, end)], page_size=16, threads=3)
        np.testing.assert_array_equal(result, whole[first:end])


def test_packed_sequences_and_fp8_caches(isa):
    q = random((40, 4, 32), "float32")
    k, v = (random((300, 2, 32), "uint8", seed) & 0xBF for seed in (1, 2))
    fp8 = {"k_scale": np.float32([0.5, 3]), "v_scale": np.float32([7]), "kv_cache_dtype": "fp8"}
    whole = in_one_call(q, k, v, [(0, 40)], page_size=16, **fp8)
    np.testing.assert_array_equal(in_one_call(q, k, v, [(0, 1), (1, 4), (4, 40)], **fp8), whole)


def test_an_infinite_value_with_a_weight_that_underflows(isa):
    q, k, v = np.ones((3, 600, 1, 16), "float32")
    k[5], v[5] = -100, np.inf
    whole = in_one_call(q[:40], k, v, [(0, 40)])
    np.testing.assert_array_equal(in_one_call(q[:40], k, v, [(39, 40)]), whole[39:])


def test_every_entry_point_agrees(isa):
    q, k, v = random((3, 300, 2, 32), "float32")
    whole = in_one_call(q, k, v, [(0, 300)])[..., :-1]

    out = blank(q.shape, "float32")
    by_head = (x.swapaxes(0, 1) for x in (q, k, v, out))
    attention.sdpa(ops.scaled_dot_product_attention, *by_head, is_causal=True)
    np.testing.assert_array_equal(bits(out), whole)

    out = blank((1, 1, 2, 32), "float32")
    padded = (np.pad(x, [(3, 0), (0, 0), (0, 0)])[None] for x in (k, v))
    ops.flash_attn_with_kvcache(q[None, -1:], *padded, cache_leftpad=np.array([3]), out=out)
    np.testing.assert_array_equal(bits(out[0]), whole[-1:])
