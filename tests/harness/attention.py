"""Attention in float64, a sequence at a time, and caches to test it on."""

import dataclasses
import math

import numpy as np
from hypothesis import strategies as st

from harness import arrays

EPSILON = arrays.compute_epsilon("float32")


@dataclasses.dataclass(frozen=True)
class Options:
    softmax_scale: float | None = None
    causal: bool = False
    window_size: tuple = (-1, -1)
    softcap: float = 0.0

    def keywords(self):
        return dataclasses.asdict(self)


PLAIN = Options()
CAUSAL = Options(causal=True)
options = st.builds(
    Options,
    st.sampled_from([None, None, 0.3, -0.2]),
    st.booleans(),
    st.sampled_from([(-1, -1), (-1, -1), (0, 0), (5, -1), (-1, 3), (70, 20), (2**63 - 1, 2**62)]),
    st.sampled_from([0.0, 0.0, 1.5, 50.0]),
)


@dataclasses.dataclass
class Expected:
    out: np.ndarray  # [L, H, Dv]
    out_error: np.ndarray
    lse: np.ndarray  # [H, L]
    lse_error: np.ndarray

    def check(self, out, lse=None):
        rounding = arrays.rounding_error(np.abs(self.out) + self.out_error, out.dtype)
        arrays.assert_within(out, self.out, self.out_error + rounding)
        if lse is not None:
            arrays.assert_within(lse, self.lse, self.lse_error)


def attend(q, k, v, options=PLAIN, slopes=None, bias=0.0, first_position=None):
    """q is [L, H, D], k and v are [S, Hk, ...], and the bias broadcasts to [H, L, S]."""
    (length, heads, size), keys = q.shape, len(k)
    q, k, v = (x.astype(np.float64).swapaxes(0, 1) for x in (q, k, v))
    k, v = (np.repeat(x, heads // len(x), 0) for x in (k, v))
    scale = max(size, 1) ** -0.5 if options.softmax_scale is None else options.softmax_scale
    scores = scale * q @ k.swapaxes(1, 2)
    errors = (3 + math.sqrt(size)) * abs(scale) * np.abs(q) @ np.abs(k).swapaxes(1, 2)
    if options.softcap:
        scores = options.softcap * np.tanh(scores / options.softcap)

    first_position = keys - length if first_position is None else first_position
    ahead = np.arange(keys) - np.arange(length)[:, None] - first_position
    if slopes is not None:
        bias = bias - slopes[:, None, None] * np.abs(ahead)
    left, right = (math.inf if reach < 0 else reach for reach in options.window_size)
    seen = (ahead >= -left) & (ahead <= (0 if options.causal else right))
    scores = np.where(seen, scores + bias, -np.inf)

    with np.errstate(divide="ignore"):
        maxima = scores.max(-1, keepdims=True, initial=np.finfo(float).min)
        weights = np.exp(scores - maxima)
        sums = weights.sum(-1, keepdims=True)
        lse = (maxima + np.log(sums))[..., 0]
    weights /= np.where(sums == 0, 1, sums)
    # A score's error is its weight's relative error, and the weighted mean of those is the sum's.
    errors = weights * EPSILON * (errors + 2 * np.abs(np.where(weights > 0, scores, 0)))
    sum_error = errors.sum(-1, keepdims=True) + EPSILON * (8 + math.sqrt(keys))
    out_error = (errors + sum_error * weights) @ np.abs(v) + 1e-28 * (sums > 0)
    return Expected((weights @ v).swapaxes(0, 1), out_error.swapaxes(0, 1), lse, sum_error[..., 0])


def rotate(x, cos, sin, interleaved):
    """x is [L, H, D], and the tables are [L, R / 2]."""
    x, pairs = x.astype(np.float64), cos.shape[1]
    if interleaved:
        first, second = np.s_[..., 0 : 2 * pairs : 2], np.s_[..., 1 : 2 * pairs : 2]
    else:
        first, second = np.s_[..., :pairs], np.s_[..., pairs : 2 * pairs]
    turned = (x[first] + 1j * x[second]) * (cos.astype(float) + 1j * sin.astype(float))[:, None]
    x[first], x[second] = turned.real, turned.imag
    return x


def prefix_sums(lengths, dtype="int32"):
    return np.cumsum([0, *lengths]).astype(dtype)


def page_table(lengths, page_size, dtype="int32"):
    """Shuffled pages for these many slots, then -1; and how many pages a cache needs for it."""
    counts = np.array([-(-length // page_size) for length in lengths])
    table = np.full((len(lengths), counts.max() + 1), -1)
    table[np.arange(table.shape[1]) < counts[:, None]] = np.random.default_rng(0).permutation(
        counts.sum() + 1
    )[1:]
    return table.astype(dtype), counts.sum() + 1


def slots(pages, page_size, begin, end):
    """The index of these keys of a sequence in a paged cache."""
    keys = np.arange(begin, end)
    return pages[keys // page_size].astype(int), keys % page_size


def paged(sequences, page_size, index_dtype="int32"):
    """A cache of [length, Hk, D] arrays, with NaN in every other slot; and its table."""
    table, count = page_table([len(tokens) for tokens in sequences], page_size, index_dtype)
    cache = arrays.blank((count, page_size, *sequences[0].shape[1:]), sequences[0].dtype)
    for pages, tokens in zip(table, sequences, strict=True):
        cache[slots(pages, page_size, 0, len(tokens))] = tokens
    return cache, table


def random_sequences(lengths, heads, size, dtype, seed):
    return [arrays.random((n, heads, size), dtype, seed + 10 * b) for b, n in enumerate(lengths)]


def guarded(values, layout=None):
    return None if values is None else arrays.place(values, layout)


def placer(draw):
    """Puts arrays in drawn layouts; most examples keep all rows whole, as engines do."""
    scrambles = draw(st.integers(0, 2)) == 0

    def place(values):
        return guarded(values, draw(arrays.layouts(np.ndim(values))) if scrambles else None)

    return place


def varlen(operator, q, k, v, starts_q, starts_k, out, options=PLAIN, **keywords):
    """Calls `flash_attn_varlen_func`, with the arguments that the others imply."""
    keywords = {
        "max_seqlen_q": int(np.diff(starts_q.astype(int)).max(initial=0)),
        "max_seqlen_k": int(np.diff(starts_k.astype(int)).max(initial=0)),
        "return_attn_probs": keywords.get("softmax_lse") is not None,
        **options.keywords(),
        **keywords,
    }
    operator(q, k, v, starts_q, starts_k, out=out, **keywords)


def kvcache(operator, q, k_cache, v_cache, out, options=PLAIN, **keywords):
    """Calls `flash_attn_with_kvcache`, likewise."""
    keywords = {
        "return_softmax_lse": keywords.get("softmax_lse") is not None,
        **options.keywords(),
        **keywords,
    }
    operator(q, k_cache, v_cache, out=out, **keywords)


def sdpa(operator, query, key, value, out, **keywords):
    """Calls `scaled_dot_product_attention`, with PyTorch's defaults."""
    keywords = {"dropout_p": 0.0, "is_causal": False, "enable_gqa": False, **keywords}
    operator(query, key, value, out=out, **keywords)
