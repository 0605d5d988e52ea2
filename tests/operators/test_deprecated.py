"""The upstream's aliases. The other deprecated operators are tested beside their replacements."""

import numpy as np
import pytest
from harness import activations, arrays, elementwise, references, runners
from harness.arrays import FLOATS, MODEL_DTYPES, output, place, random, take_result
from harness.refusals import assert_refused
from hypothesis import given
from hypothesis import strategies as st


def result_of(runner, x, *attributes, shape=None):
    out = output(shape or x.shape, x.dtype)
    runner(place(x), *attributes, out)
    return take_result(out)


def assert_close(result, expected, size=None):
    """`size` is that of the terms, where they may cancel."""
    relative = 80 * arrays.compute_epsilon(result.dtype)
    error = relative * np.abs(expected if size is None else size)
    arrays.assert_within(result, expected, error + arrays.rounding_error(expected, result.dtype))


X = 2 * random((2, 3, 10), "float32")
WIDE = X.astype("float64")


def test_gelu_has_only_the_exact_form(gelu_infinilm):
    for approximate in ("none", ""):
        activations.assert_activation(result_of(gelu_infinilm, X, approximate), "none", X)
    assert_refused(gelu_infinilm, ValueError, "approximate is 'tanh'", X, "tanh", X.copy())


def test_gelutanh(gelutanh_infinilm):
    activations.assert_activation(result_of(gelutanh_infinilm, X), "tanh", X)


def test_relu(relu_infinilm):
    arrays.assert_equal(result_of(relu_infinilm, X), np.maximum(X, 0))


def test_sigmoid(sigmoid_infinilm):
    activations.assert_activation(result_of(sigmoid_infinilm, X), "sigmoid", X)


def test_silu_and_mul(silu_and_mul_infinilm):
    gate, up = np.split(WIDE, 2, -1)
    assert_close(
        result_of(silu_and_mul_infinilm, X, shape=up.shape), gate / (1 + np.exp(-gate)) * up
    )


def test_softmax(softmax_infinilm):
    assert_close(result_of(softmax_infinilm, X, 1, None), references.softmax(WIDE, 1))


def test_causal_softmax(causal_softmax_infinilm):
    masked = np.where(np.tri(3, 10, 7), WIDE, -np.inf)
    assert_close(result_of(causal_softmax_infinilm, X), references.softmax(masked))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("scale", [0.5, 1.7, -1.25, 0, 1e-60, 1e60])
def test_scaled_softmax(scaled_softmax, dtype, scale):
    x = random((3, 77), dtype)
    expected = references.softmax(x.astype("float64") * scale)
    assert_close(result_of(scaled_softmax, x, scale), expected)
    scaled_softmax(x, scale, x)
    assert_close(x, expected)


def test_scaled_softmax_of_values_that_are_not_finite(scaled_softmax_infinilm):
    x = np.array([[-np.inf, 1, 1], [np.nan, 1, 1]], "float32")
    arrays.assert_equal(result_of(scaled_softmax_infinilm, x, 3), [[0, 0.5, 0.5], [np.nan] * 3])
    arrays.assert_equal(result_of(scaled_softmax_infinilm, -x, -3), [[0, 0.5, 0.5], [np.nan] * 3])
    assert_close(result_of(scaled_softmax_infinilm, x, 0), np.full(x.shape, 1 / 3))
    assert_refused(scaled_softmax_infinilm, ValueError, "scale is inf", x, np.inf, x.copy())


def test_rearrange(rearrange_infinilm):
    x, out = random((3, 5), "int16"), output((5, 3), "int16")
    rearrange_infinilm(x.T, out)
    arrays.assert_equal(take_result(out), x.T)
    assert_refused(rearrange_infinilm, ValueError, "out is [3, 5]", x[:1], x.copy())
    assert_refused(rearrange_infinilm, TypeError, "out is int32", x, x.astype("int32"))


def test_zeros(zeros_infinilm):
    arrays.assert_equal(result_of(zeros_infinilm, arrays.blank((3, 5), "float16")), 0)


@pytest.mark.parametrize("norm", [False, True])
def test_topksoftmax_with_padded_rows(topksoftmax_infinilm, norm):
    padded = arrays.Layout((1, 1), (0, 3), (0, 1))
    x, scores = place(X[0], padded), references.softmax(WIDE[0])
    values, indices = (output((3, 4), dtype, padded) for dtype in ("float32", "int32"))
    assert_refused(topksoftmax_infinilm, ValueError, "topk is 3", x, 3, norm, values, indices)
    topksoftmax_infinilm(x, 4, norm, values, indices)
    best = np.argsort(-scores)[:, :4]
    chosen = np.take_along_axis(scores, best, 1)
    arrays.assert_equal(take_result(indices), best)
    assert_close(take_result(values), chosen / chosen.sum(1, keepdims=True) if norm else chosen)


@elementwise.few_examples
@given(data=st.data(), is_neox=st.booleans(), dtype=st.sampled_from(MODEL_DTYPES))
def test_rotary_embedding_inverts_is_neox(rotary_embedding_infinilm, data, is_neox, dtype):
    tokens = data.draw(st.sampled_from([(3,), (2, 3)]))
    pairs = data.draw(st.sampled_from([8, 1, 5, 32]))
    x = random((*tokens, 2, 2 * pairs), dtype)
    shared = data.draw(st.booleans())
    positions = np.random.default_rng(0).integers(0, 9, tokens[-1:] if shared else tokens)
    positions = positions.astype(data.draw(st.sampled_from(["int32", "int64"])))
    table_dtype = data.draw(st.sampled_from(MODEL_DTYPES))
    tables = [random((9, pairs), table_dtype, seed) for seed in (1, 2)]
    placed = [elementwise.placed(data, one) for one in (x, positions, *tables)]
    out = placed[0] if data.draw(st.booleans()) else elementwise.output(data, x.shape, dtype)
    rotary_embedding_infinilm(*placed, is_neox, out)

    sin, cos = (table.astype("float64")[positions][..., None, :] for table in tables)
    first, second = (
        (np.s_[..., ::2], np.s_[..., 1::2]) if is_neox else (np.s_[..., :pairs], np.s_[..., pairs:])
    )
    a, b = x[first].astype("float64"), x[second].astype("float64")
    result = take_result(out)
    assert_close(result[first], a * cos - b * sin, abs(a * cos) + abs(b * sin))
    assert_close(result[second], b * cos + a * sin, abs(b * cos) + abs(a * sin))


@pytest.mark.parametrize("is_neox", [False, True])
def test_rotary_embedding_of_reversed_heads(rotary_embedding_infinilm, is_neox):
    settings = np.array([3, 1]), *(random((4, 5), "float32", seed) for seed in (1, 2)), is_neox
    out = output(X.shape, X.dtype, arrays.Layout((1, 1, -1), (0, 0, 0), (0, 1, 2)))
    rotary_embedding_infinilm(X, *settings, out)
    assert_close(take_result(out), result_of(rotary_embedding_infinilm, X, *settings), 9)


def test_what_rotary_embedding_refuses(rotary_embedding_infinilm):
    runner, table, positions = (
        rotary_embedding_infinilm,
        random((4, 5), "float32"),
        np.array([0, 3]),
    )

    def refused(message, x=X, positions=positions, sin=table, cos=table):
        assert_refused(runner, ValueError, message, x, positions, sin, cos, True, np.zeros_like(x))

    refused("with D even", x=X[..., 1:])
    refused("pos_ids is [1]; expected [2]", positions=positions[:1])
    refused("sin_table is [4, 4]; expected [4, 5]", sin=table[:, 1:])
    refused("cos_table is [3, 5]; expected [4, 5]", cos=table[1:])
    if runner.refuses_bad_indices:
        refused("pos_ids...4", positions=positions + 1)
    else:
        with runners.flagged("position"):
            runner(X, positions + 1, table, table, True, X.copy())


@elementwise.few_examples
@given(data=st.data(), dtype=st.sampled_from(MODEL_DTYPES), new=st.integers(0, 3))
def test_kv_caching(kv_caching_infinilm, data, dtype, new):
    size = data.draw(st.sampled_from([16, 1, 7]))
    sources = [random((3, 2, new, size), dtype, seed) for seed in (0, 1)]
    expected = [random((3, 2, 6, size), dtype, seed) for seed in (2, 3)]
    past = np.array([0, 6 - new, 2], data.draw(st.sampled_from(["int32", "int64"])))
    placed = [elementwise.placed(data, one) for one in (*sources, past, *expected)]
    kv_caching_infinilm(*placed)
    for cache, source, result in zip(expected, sources, placed[3:], strict=True):
        for row, start in enumerate(past):
            cache[row, :, start : start + new] = source[row]
        elementwise.assert_same_bits(take_result(result), cache)


@pytest.mark.parametrize("past", [-1, 4, 2**40])
def test_kv_caching_never_overflows(kv_caching_infinilm, past):
    k = random((1, 2, 3, 8), "float32")
    caches = [place(np.zeros((1, 2, 6, 8), "float32")) for _ in range(2)]
    arguments = k, k, np.array([past]), *caches
    if kv_caching_infinilm.refuses_bad_indices:
        assert_refused(kv_caching_infinilm, ValueError, "past_kv_lengths", *arguments)
    else:
        with runners.flagged("length"):
            kv_caching_infinilm(*arguments)
    for cache in caches:
        take_result(cache)
    short = [cache[:, :, :2] for cache in caches]
    assert_refused(kv_caching_infinilm, ValueError, "with room for k", *arguments[:3], *short)
