"""16-bit prompts of the kind that cuDNN takes. Only these are meant for `--providers cudnn`."""

import numpy as np
import pytest
from harness import arrays, attention
from harness.arrays import HALVES, blank, output, random, take_result
from harness.attention import CAUSAL, PLAIN, Options, attend, prefix_sums
from harness.runners import flagged

WINDOWS = [CAUSAL, PLAIN, Options(0.3, True, (40, -1)), Options(window_size=(70, 20))]
# One is longer than a tile, one has no query, one no key, and one fewer keys than queries.
QUERIES, KEYS = [150, 0, 1, 3, 20, 33], [170, 5, 70, 0, 9, 33]


def check(runner, out, q, k, v, options, **position):
    """Tensor cores take the weights in the inputs' dtype."""
    expected = attend(q, k, v, options, **position)
    if runner.provider == "cudnn":
        sizes = attend(q, k, np.abs(v), options, **position).out
        expected.out_error += 2 * arrays.rounding_error(sizes, out.dtype)
    expected.check(out)


class Batch:
    """Packed queries, with two tokens of no sequence after them."""

    def __init__(self, queries, keys, dtype="bfloat16", size=64, value_size=None):
        self.qs = attention.random_sequences(queries, 4, size, dtype, 0)
        self.ks = attention.random_sequences(keys, 2, size, dtype, 1)
        self.vs = attention.random_sequences(keys, 2, value_size or size, dtype, 2)
        self.starts = prefix_sums(queries), prefix_sums(keys)
        self.q = packed(self.qs)
        self.out = output((*self.q.shape[:2], value_size or size), dtype)

    def run(self, runner, k, v, options, **keywords):
        attention.varlen(runner, self.q, k, v, *self.starts, self.out, options, **keywords)

    def check(self, runner, options, skipped=()):
        *outs, spare = np.split(take_result(self.out), self.starts[0][1:])
        assert np.isnan(spare.astype("float32")).all()
        for b, operands in enumerate(zip(outs, self.qs, self.ks, self.vs, strict=True)):
            if b not in skipped:
                check(runner, *operands, options)


def packed(sequences):
    return np.concatenate([*sequences, blank((2, *sequences[0].shape[1:]), sequences[0].dtype)])


@pytest.mark.smoke
@pytest.mark.parametrize("options", WINDOWS, ids=["causal", "plain", "sliding", "band"])
def test_packed_sequences(flash_attn_varlen_func, options):
    batch = Batch(QUERIES, KEYS)
    batch.run(flash_attn_varlen_func, packed(batch.ks), packed(batch.vs), options)
    batch.check(flash_attn_varlen_func, options)


@pytest.mark.parametrize("unused", [0, np.nan], ids=["zeros", "nan"])
@pytest.mark.parametrize(("page_size", "options"), [(16, CAUSAL), (256, CAUSAL), (16, WINDOWS[2])])
def test_pages(flash_attn_varlen_func, page_size, options, unused):
    """With zeros in the unused slots, no result of cuDNN's is replaced."""
    batch = Batch(QUERIES, KEYS, "float16")
    (k, table), (v, _) = (attention.paged(x, page_size) for x in (batch.ks, batch.vs))
    k[np.isnan(k)] = v[np.isnan(v)] = unused
    if options.window_size[0] >= 0:
        table[2, 0] = -1  # It has slid out of the window.
    batch.run(flash_attn_varlen_func, k, v, options, block_table=table)
    batch.check(flash_attn_varlen_func, options)


@pytest.mark.parametrize("sizes", [(80, 80), (128, 128), (192, 128), (256, 256)], ids=str)
def test_head_sizes(flash_attn_varlen_func, sizes):
    batch = Batch([20, 17], [30, 17], "bfloat16", *sizes)
    batch.run(flash_attn_varlen_func, np.concatenate(batch.ks), np.concatenate(batch.vs), CAUSAL)
    batch.check(flash_attn_varlen_func, CAUSAL)


def test_nan_stays_in_its_sequence(flash_attn_varlen_func):
    batch = Batch([20, 20, 20], [20, 20, 20])
    batch.ks[1][:] = batch.vs[1][:] = np.nan
    batch.run(flash_attn_varlen_func, packed(batch.ks), packed(batch.vs), CAUSAL)
    batch.check(flash_attn_varlen_func, CAUSAL, skipped=[1])


@pytest.mark.parametrize("page", [-1, 2**31 - 1])
def test_a_bad_page_harms_no_other_sequence(flash_attn_varlen_func, page):
    if flash_attn_varlen_func.refuses_bad_indices:
        pytest.skip("the CPU refuses the whole call")
    batch = Batch([20, 20, 20], [40, 40, 40])
    (k, table), (v, _) = (attention.paged(x, 16) for x in (batch.ks, batch.vs))
    table[1, 1] = page
    with flagged("a page out of range"):
        batch.run(flash_attn_varlen_func, k, v, CAUSAL, block_table=table)
    batch.check(flash_attn_varlen_func, CAUSAL, skipped=[1])


def test_a_dense_cache(flash_attn_with_kvcache):
    lengths, q = np.array([50, 0, 21], "int32"), random((3, 20, 4, 64), "float16")
    k, v = random((2, 3, 50, 2, 64), "float16", 1)
    k[1] = v[1] = k[2, 21:] = v[2, 21:] = np.nan
    out = output(q.shape, q.dtype)
    attention.kvcache(flash_attn_with_kvcache, q, k, v, out, CAUSAL, cache_seqlens=lengths)
    for b, (end, result) in enumerate(zip(lengths, take_result(out), strict=True)):
        check(flash_attn_with_kvcache, result, q[b], k[b, :end], v[b, :end], CAUSAL)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("causal", [False, True])
def test_each_heads_tokens_together(scaled_dot_product_attention, dtype, causal):
    runner = scaled_dot_product_attention
    q, (k, v) = random((2, 4, 20, 64), dtype), random((2, 2, 2, 33, 64), dtype, 1)
    out = output(q.shape, dtype)
    attention.sdpa(runner, q, k, v, out, is_causal=causal, enable_gqa=True)
    for operands in zip(take_result(out), q, k, v, strict=True):
        by_token = (x.swapaxes(0, 1) for x in operands)
        check(runner, *by_token, Options(causal=causal), first_position=0)
