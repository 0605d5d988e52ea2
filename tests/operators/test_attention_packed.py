"""Attention over packed sequences and InfiniLM's pages, on every device."""

import numpy as np
import pytest
from harness import attention
from harness.arrays import MODEL_DTYPES, blank, output, random, take_result
from harness.attention import CAUSAL, Options, attend, prefix_sums, random_sequences
from hypothesis import given, settings
from hypothesis import strategies as st


def check_varlen(
    operator,
    lengths,
    heads=(4, 2),
    sizes=(32, 32),
    dtype="float32",
    options=CAUSAL,
    page_size=None,
    slopes=None,
    place=attention.guarded,
    index_dtype="int32",
):
    """`lengths` has the numbers of queries and keys of each sequence."""
    query_lengths, key_lengths = zip(*lengths, strict=True)
    qs = random_sequences(query_lengths, heads[0], sizes[0], dtype, 1)
    ks = random_sequences(key_lengths, heads[1], sizes[0], dtype, 2)
    vs = random_sequences(key_lengths, heads[1], sizes[1], dtype, 3)
    if page_size:
        (k, table), (v, _) = (attention.paged(x, page_size, index_dtype) for x in (ks, vs))
    else:
        k, v, table = np.concatenate(ks), np.concatenate(vs), None
    starts = [prefix_sums(counts, index_dtype) for counts in (query_lengths, key_lengths)]
    out = place(blank((sum(query_lengths), heads[0], sizes[1]), dtype))
    lse = place(blank((heads[0], len(out)), "float32"))
    inputs = map(place, (np.concatenate(qs), k, v, *starts))
    extras = {"block_table": place(table), "alibi_slopes": place(slopes), "softmax_lse": lse}
    attention.varlen(operator, *inputs, out, options, **extras)

    out, lse = take_result(out), take_result(lse)
    for b, sequence in enumerate(zip(qs, ks, vs, strict=True)):
        own_slopes = slopes[b] if np.ndim(slopes) == 2 else slopes
        tokens = slice(*starts[0][b : b + 2])
        attend(*sequence, options, own_slopes).check(out[tokens], lse[:, tokens])


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_prefill_and_decode_in_one_batch(flash_attn_varlen_func, dtype):
    lengths = [(70, 70), (1, 130), (0, 9), (3, 0), (20, 5), (2, 67)]
    check_varlen(flash_attn_varlen_func, lengths, dtype=dtype)
    check_varlen(flash_attn_varlen_func, lengths, dtype=dtype, page_size=16)


@settings(max_examples=settings.default.max_examples // 2)
@given(data=st.data())
def test_any_sizes_options_and_layouts(flash_attn_varlen_func, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    lengths = [
        (pick(1, 0, 2, 5, 17, 50), pick(65, 0, 1, 3, 16, 64, 150)) for _ in range(pick(1, 2, 3))
    ]
    key_heads, size = pick(1, 2), pick(16, 1, 7, 40, 64, 80)
    heads = key_heads * pick(1, 2, 3, 7)
    slopes = pick(None, None, (heads,), (len(lengths), heads))
    check_varlen(
        flash_attn_varlen_func,
        lengths,
        (heads, key_heads),
        (size, pick(size, size, 5, 48)),
        pick(*MODEL_DTYPES),
        data.draw(attention.options),
        pick(None, None, 1, 7, 16, 256),
        slopes and np.abs(random(slopes, "float32")) / 4,
        attention.placer(data.draw),
        pick("int32", "int64"),
    )


@pytest.mark.parametrize("size", [0, 60, 96, 128, 256, 511, 512])
def test_head_sizes(flash_attn_varlen_func, size):
    check_varlen(flash_attn_varlen_func, [(1, 70), (19, 21)], (2, 1), (size, size), "float16")


def test_every_number_of_rows(flash_attn_varlen_func):
    counts = [*range(1, 51), 64, 65, 191, 192, 193, 400]
    check_varlen(flash_attn_varlen_func, [(n, n + n % 9) for n in counts], (1, 1), (16, 16))


@pytest.mark.parametrize(
    "options", [CAUSAL, Options(window_size=(700, 2), softcap=3.0)], ids=["causal", "window"]
)
@pytest.mark.parametrize("lengths", [(1, 20000), (2, 257), (8, 1500), (150, 900)], ids=str)
def test_long_contexts(flash_attn_varlen_func, lengths, options):
    slopes = np.linspace(0, 0.1, 3, dtype="float32")
    check_varlen(
        flash_attn_varlen_func, [lengths], (3, 1), (16, 16), "float32", options, 48, slopes
    )


def test_the_short_form_is_not_causal_and_leaves_padding_alone(flash_attn_varlen_func):
    q, k, v = (random((9, 2, 8), "float32", seed) for seed in range(3))
    k[0] = v[0] = k[7:] = v[7:] = np.nan
    out, starts = output(q.shape, "float32"), np.array([1, 7], "int32")
    flash_attn_varlen_func(q, k, v, starts, starts, 6, 6, out)
    out = take_result(out)
    attend(q[1:7], k[1:7], v[1:7]).check(out[1:7])
    assert np.isnan(out[[0, 7, 8]]).all()


def test_pages_before_the_window_may_be_gone(flash_attn_varlen_func):
    q, k, v = (random((n, 1, 16), "float32", n) for n in (2, 100, 101))
    (k_cache, table), (v_cache, _) = attention.paged([k], 8), attention.paged([v[:100]], 8)
    table[0, :11] = -1
    out, options = output(q.shape, "float32"), Options(window_size=(10, 0))
    starts = prefix_sums([2]), prefix_sums([100])
    attention.varlen(
        flash_attn_varlen_func, q, k_cache, v_cache, *starts, out, options, block_table=table
    )
    attend(q, k, v[:100], options).check(take_result(out))


def check_infinilm(operator, query_lengths, dtype, index_dtype):
    key_lengths = [37, 0, 130, 5]
    qs = random_sequences(query_lengths, 6, 64, dtype, 1)
    ks, vs = (random_sequences(key_lengths, 2, 64, dtype, seed) for seed in (2, 3))
    (k, table), (v, _) = (attention.paged(x, 5, index_dtype) for x in (ks, vs))
    starts = prefix_sums(query_lengths, index_dtype)
    indices = [table, np.array(key_lengths, index_dtype)] + [starts] * ("prefill" in operator.name)
    caches = [cache.swapaxes(1, 2).copy() for cache in (k, v)]
    for slopes in (None, np.linspace(0.01, 0.5, 6, dtype="float32")):
        out = output((starts[-1], 6, 64), dtype)
        operator(np.concatenate(qs), *caches, *indices, slopes, 0.1, out)
        results = np.split(take_result(out), starts[1:-1])
        for *sequence, result in zip(qs, ks, vs, results, strict=True):
            attend(*sequence, Options(0.1, causal=True), slopes).check(result)


INFINILM_DTYPES = list(zip(MODEL_DTYPES, ["int32", "int64", "uint32"], strict=True))


@pytest.mark.parametrize(("dtype", "index_dtype"), INFINILM_DTYPES)
def test_infinilm_decode(paged_attention_infinilm, dtype, index_dtype):
    check_infinilm(paged_attention_infinilm, [1] * 4, dtype, index_dtype)


@pytest.mark.parametrize(("dtype", "index_dtype"), INFINILM_DTYPES)
def test_infinilm_prefill(paged_attention_prefill_infinilm, dtype, index_dtype):
    check_infinilm(paged_attention_prefill_infinilm, [37, 0, 9, 1], dtype, index_dtype)
