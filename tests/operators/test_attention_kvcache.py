"""Attention over a cache that the call may add to, on every device."""

import numpy as np
import pytest
from harness import arrays, attention
from harness.arrays import MODEL_DTYPES, bits, blank, output, random, take_result
from harness.attention import CAUSAL, attend, kvcache, rotate
from harness.elementwise import far_apart
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_the_short_form_reads_whole_read_only_caches(flash_attn_with_kvcache, dtype):
    q = random((2, 1, 9, 64), dtype)
    k, v = (random((3, 70, 3, 64), dtype, seed) for seed in (1, 2))
    k.flags.writeable = v.flags.writeable = False
    out = output(q.shape, dtype)
    flash_attn_with_kvcache(q, k, v, out)
    for b, result in enumerate(take_result(out)):
        attend(q[b], k[b], v[b]).check(result)


def cache_places(kind, ends):
    """A cache's first dimensions, each sequence's index of its slots, and the call's keywords."""
    if kind == "paged":
        table, pages = attention.page_table(ends, 6)
        places = [attention.slots(own, 6, 0, end) for own, end in zip(table, ends, strict=True)]
        return (pages, 6), places, {"block_table": table}
    rows = np.arange(len(ends), 0, -1, "int32") if kind == "indexed" else range(len(ends))
    places = [(np.full(end, row), np.arange(end)) for row, end in zip(rows, ends, strict=True)]
    keywords = {"cache_batch_idx": rows} if kind == "indexed" else {}
    return (len(ends) + 1, max(ends) + 2), places, keywords


@settings(max_examples=settings.default.max_examples // 2)
@given(data=st.data())
def test_any_caches_options_and_layouts(flash_attn_with_kvcache, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    dtype, options, place = (
        pick(*MODEL_DTYPES),
        data.draw(attention.options),
        attention.placer(data.draw),
    )
    batch, length, new = pick(2, 1, 3), pick(1, 1, 3, 20, 0), pick(None, 1, 1, 4, 0)
    key_heads, size = pick(2, 1), pick(64, 6, 60, 32)
    heads = key_heads * pick(3, 1, 4, 5)
    lengths = np.array([pick(9, 0, 1, 63, 100) for _ in range(batch)], "int32")
    keywords = {"cache_seqlens": pick(lengths, lengths, int(lengths[0]))}
    lengths = np.broadcast_to(keywords["cache_seqlens"], batch)
    begins = keywords["cache_leftpad"] = pick(None, lengths // 3, lengths.copy())
    begins = [0] * batch if begins is None else begins
    shape, places, layout = cache_places(pick("dense", "indexed", "paged"), lengths + (new or 0))

    q = random((batch, length, heads, size), dtype)
    caches = [blank((*shape, key_heads, size), dtype) for _ in "kv"]
    for seed, (name, cache) in enumerate(zip("kv", caches, strict=True)):
        for (rows, slots), begin, end in zip(places, begins, lengths, strict=True):
            old = random((end - begin, key_heads, size), dtype, 2 * end + seed)
            cache[rows[begin:end], slots[begin:end]] = old
        if new is not None:
            keywords[name] = random((batch, new, key_heads, size), dtype, seed + 5)
    pairs = 0 if new is None else pick(0, size // 2, size // 4)
    if pairs:
        angles = random((lengths.max() + max(length, new), pairs), "float64")
        tables = np.array([np.cos(angles), np.sin(angles)], pick(dtype, "float32"))
        keywords |= {"rotary_cos": tables[0], "rotary_sin": tables[1]}
        keywords["rotary_interleaved"] = interleaved = pick(False, True)
    slopes = keywords["alibi_slopes"] = pick(None, np.linspace(0, 0.3, heads, dtype="float32"))

    placed = {
        name: place(value) if isinstance(value, np.ndarray) else value
        for name, value in (keywords | layout).items()
    }
    views = [place(x) for x in (q, *caches, blank(q.shape, dtype))]
    lse = place(blank((batch, heads, length), "float32"))
    kvcache(flash_attn_with_kvcache, *views, options, softmax_lse=lse, **placed)
    k_cache, v_cache, out, lse = map(take_result, (*views[1:], lse))

    for b, ((rows, slots), begin, end) in enumerate(zip(places, begins, lengths, strict=True)):
        queries, added = q[b], (rows[end:], slots[end:])
        if new is not None:
            caches[0][added], caches[1][added] = keywords["k"][b], keywords["v"][b]
        if pairs:
            keys = rotate(keywords["k"][b], *tables[:, end : end + new], interleaved)
            arrays.assert_within(k_cache[added], keys, arrays.rounding_error(keys, dtype) + 1e-6)
            caches[0][added] = k_cache[added]
            step = options.causal or options.window_size != (-1, -1)
            queries = rotate(queries, *tables[:, end + step * np.arange(length)], interleaved)
        k, v = (cache[rows[begin:], slots[begin:]] for cache in caches)
        attend(queries, k, v, options, slopes).check(out[b], lse[b])
    np.testing.assert_array_equal(bits(k_cache), bits(caches[0]))
    np.testing.assert_array_equal(bits(v_cache), bits(caches[1]))


@pytest.mark.big
@pytest.mark.parametrize(
    ("length", "heads", "key_heads"), [(1, 8, 2), (1, 32, 1), (3, 5, 5), (300, 2, 1)]
)
def test_threads_and_other_sequences_change_no_bit(
    flash_attn_with_kvcache, length, heads, key_heads
):
    if (flash_attn_with_kvcache.device.platform, flash_attn_with_kvcache.provider) != (
        "cpu",
        "native",
    ):
        pytest.skip("the CPU's own kernel promises this")
    q, lengths = random((3, length, heads, 32), "float32"), np.array([1500, 40, 600], "int32")
    k, v = (random((3, 1500, key_heads, 32), "float32", seed) for seed in (1, 2))

    def run(threads, rows=np.s_[:]):
        ops.set_num_threads(threads)
        out = blank(q[rows].shape, "float32")
        arguments = q[rows], k[rows], v[rows], out, CAUSAL
        kvcache(flash_attn_with_kvcache, *arguments, cache_seqlens=lengths[rows])
        return bits(out)

    try:
        results = [run(threads) for threads in (1, 2, 7)]
        results.append(np.concatenate([run(2, np.s_[b : b + 1]) for b in range(3)]))
    finally:
        ops.set_num_threads(0)
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


@pytest.mark.parametrize("paged", [False, True])
def test_offsets_past_2_to_the_31(flash_attn_with_kvcache, paged):
    q, k, v, out = (far_apart(random((3, 4, 1, 16), "float16", seed)) for seed in range(4))
    table = np.arange(3, dtype="int32")[:, None] if paged else None
    kvcache(flash_attn_with_kvcache, q, k, v, out, block_table=table)
    for b in range(3):
        attend(q[b], k[b], v[b]).check(out[b])
