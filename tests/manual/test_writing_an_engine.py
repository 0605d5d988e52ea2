"""The code in docs/writing_an_engine.md, against float64."""

import types

import numpy as np
import pytest
from harness.arrays import blank, random
from harness.attention import CAUSAL, Options, attend
from harness.marks import ON_CPU_KERNELS
from pages import python_of

pytestmark = ON_CPU_KERNELS

PAGE_SIZE = 4
PAGES = [[7, 2, 5, 0], [1, 6, 3]]
# For each step, the new tokens of each sequence. All of them are 13 and 9.
STEPS = [(6, 0), (6, 8), (1, 1)]
LENGTHS = np.sum(STEPS, axis=0)


@pytest.fixture(scope="module")
def page():
    names = {"__name__": __name__}
    exec(python_of("docs/writing_an_engine.md"), names)
    return types.SimpleNamespace(**names)


def tokens_of(*shapes):
    """For each sequence, a float32 array of each shape for each of its tokens."""
    return [
        [random((length, *shape), "float32", 10 * b + i) for i, shape in enumerate(shapes)]
        for b, length in enumerate(LENGTHS)
    ]


def in_steps(page, layer, sequences):
    """Each sequence's results from `layer(batch, *arrays of the new tokens)`."""
    cached, results = np.zeros(len(PAGES), int), []
    for new in STEPS:
        batch = page.Batch(list(map(page.Sequence, PAGES, cached, new)), PAGE_SIZE)
        inputs = [
            np.concatenate([x[at : at + n] for x, at, n in zip(arrays, cached, new, strict=True)])
            for arrays in zip(*sequences, strict=True)
        ]
        results.append(np.split(layer(batch, *inputs), np.cumsum(new)[:-1]))
        cached = cached + new
    return map(np.concatenate, zip(*results, strict=True))


def test_steps_over_a_16_bit_cache(page):
    sequences = tokens_of((6, 16), (2, 16), (2, 16))
    caches = blank((2, 8, PAGE_SIZE, 2, 16), "float16")

    def layer(batch, q, k, v):
        page.store(batch, k, v, *caches)
        return page.attend(batch, q, *caches, window_size=(4, 0))

    for (q, k, v), out in zip(sequences, in_steps(page, layer, sequences), strict=True):
        attend(q, k.astype("float16"), v.astype("float16"), Options(window_size=(4, 0))).check(out)


@pytest.mark.parametrize("shared", [4, 6])
def test_a_fork_and_its_parent_go_their_own_ways(page, shared):
    ours, theirs = random((2, 3, shared + 1, 2, 16), "float32")
    theirs[:, :shared] = ours[:, :shared]
    k_cache, v_cache = blank((2, 4, PAGE_SIZE, 2, 16), "float32")
    page.store(
        page.Batch([page.Sequence([3, 1], 0, shared)], PAGE_SIZE), *ours[1:], k_cache, v_cache
    )

    parent = page.Sequence([3, 1], shared, 1)
    child = page.fork(parent, 2, PAGE_SIZE, [k_cache], [v_cache])
    child.new = 1
    batch = page.Batch([parent, child], PAGE_SIZE)
    q, k, v = np.stack([ours[:, -1], theirs[:, -1]], axis=1)
    page.store(batch, k, v, k_cache, v_cache)
    results = page.attend(batch, q, k_cache, v_cache)
    for (q, k, v), out in zip((ours, theirs), results, strict=True):
        attend(q[-1:], k, v).check(out[None])


def test_sinks(page):
    sequences = tokens_of((4, 16), (2, 16), (2, 16))
    caches, sinks = blank((2, 8, PAGE_SIZE, 2, 16), "float32"), np.float32([-30, 0, 2, 9])

    def layer(batch, q, k, v):
        page.store(batch, k, v, *caches)
        return page.attend_with_sinks(batch, q, *caches, sinks)

    for (q, k, v), out in zip(sequences, in_steps(page, layer, sequences), strict=True):
        # A first key and value of zeros, whose score is the sink.
        k, v = (np.pad(x, [(1, 0), (0, 0), (0, 0)]) for x in (k, v))
        bias = sinks[:, None, None] * (np.arange(len(k)) == 0)
        attend(q, k, v, CAUSAL, bias=bias).check(out)


def test_latent_attention(page):
    heads, size, rotated, latent, value_size = 5, 12, 8, 24, 10
    sequences = tokens_of((heads, size), (heads, rotated), (latent,), (rotated,))
    w_k, w_v = (random((heads, n, latent), "float32", n) / 5 for n in (size, value_size))
    cache = blank((8, PAGE_SIZE, 1, latent + rotated), "float32")
    results = in_steps(page, lambda *new: page.attend_to_latents(*new, w_k, w_v, cache), sequences)

    for (q, q_rotated, c, r), out in zip(sequences, results, strict=True):
        k, v = (np.einsum("hdc,tc->thd", w, c, dtype=float) for w in (w_k, w_v))
        k = np.concatenate([k, np.repeat(r[:, None], heads, 1)], -1)
        expected = attend(np.concatenate([q, q_rotated], -1), k, v, CAUSAL).out
        np.testing.assert_allclose(out, expected, rtol=0, atol=1e-5)
