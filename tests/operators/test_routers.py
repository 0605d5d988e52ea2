"""The results of topk_softmax, topk_sigmoid and grouped_topk."""

import numpy as np
import pytest
from harness import arrays, elementwise, references, rows
from harness.arrays import MODEL_DTYPES, output, random, take_result
from harness.elementwise import few_examples, placed
from harness.refusals import assert_refused, refusals
from hypothesis import given
from hypothesis import strategies as st

SCORES = {"topk_softmax": references.softmax, "topk_sigmoid": lambda x: 1 / (1 + np.exp(-x))}


def best(keys, count):
    return np.argsort(-np.where(np.isnan(keys), -np.inf, keys), kind="stable")[..., :count]


def routed(name, x, topk, bias=None, renormalize=False, factor=1):
    with np.errstate(invalid="ignore"):
        scores = np.nan_to_num(SCORES[name](x.astype(np.float64)))
    experts = best(scores if bias is None else scores + bias, topk)
    weights = np.take_along_axis(scores, experts, 1)
    sums = weights.sum(1, keepdims=True)
    return weights / np.where(renormalize & (sums > 0), sums, 1) * factor, experts


def assert_routes(results, expected):
    np.testing.assert_array_equal(results[1], expected[1])
    arrays.assert_within(results[0], expected[0], 1e-6 * np.abs(expected[0]))


def route(router, x, topk, bias=None, renormalize=False):
    """With a factor of 1, and no padding."""
    results = output((len(x), topk), "float32"), output((len(x), topk), "int32")
    factor = [1] if router.name == "topk_sigmoid" else []
    router(x, bias, None, renormalize, *factor, *results, None)
    return [take_result(one) for one in results]


def check_sizes(router, dtype):
    for turn, experts in enumerate([1, 2, 8, 13, 16, 60, 64, 65, 128, 513]):
        x = random((9, experts), dtype)
        bias = random(experts, "float32", 1) / experts if turn % 2 else None
        for topk in {1, min(experts, 8), min(experts, 65)}:
            settings = topk, bias, turn % 3 == 0
            assert_routes(route(router, x, *settings), routed(router.name, x, *settings))


@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_softmax_of_any_size(topk_softmax, dtype):
    check_sizes(topk_softmax, dtype)


@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_sigmoid_of_any_size(topk_sigmoid, dtype):
    check_sizes(topk_sigmoid, dtype)


@few_examples
@given(data=st.data(), dtype=st.sampled_from(MODEL_DTYPES), tokens=st.integers(0, 5))
def test_every_argument_in_any_layout(topk_sigmoid, data, dtype, tokens):
    x, bias = random((tokens, 20), dtype), random(20, "float32")
    is_padding = (np.arange(tokens) % 3 == 1).astype(data.draw(st.sampled_from([bool, "uint8"])))
    index_dtype = data.draw(st.sampled_from(["int32", "uint32", "int64"]))
    outs = [elementwise.output(data, (tokens, 3), one) for one in ("float32", index_dtype, "int32")]
    topk_sigmoid(*(placed(data, one) for one in (x, bias, is_padding)), True, 2.5, *outs)
    weights, experts = routed("topk_sigmoid", x, 3, bias, True, 2.5)
    experts[is_padding > 0] = -1
    *results, sources = map(take_result, outs)
    assert_routes(results, (weights, experts.astype(index_dtype)))
    np.testing.assert_array_equal(sources, np.arange(3 * tokens).reshape(3, tokens).T)


def check_ties_and_non_finite(router):
    x = random((6, 40), "float32")
    x[0], x[1], x[2], x[3, 3:] = 1, x[1].round(), np.nan, -np.inf
    x[4, 7], x[5, 20] = np.nan, np.inf
    bias = np.full(40, np.nan, "float32")
    bias[::2], bias[[9, 30]] = -np.inf, 0
    for settings in ((5,), (5, None, True), (5, bias)):
        assert_routes(route(router, x, *settings), routed(router.name, x, *settings))


@pytest.mark.smoke
def test_softmax_with_ties_and_non_finite_values(topk_softmax):
    check_ties_and_non_finite(topk_softmax)


def test_sigmoid_with_ties_and_non_finite_values(topk_sigmoid):
    check_ties_and_non_finite(topk_sigmoid)


def test_tokens_are_independent(topk_softmax):
    x = random((200, 100), "bfloat16")
    rows.assert_rows_are_independent(lambda some: route(topk_softmax, x[some], 8, None, True), 200)


@refusals(
    ({"gating_output": np.ones((2, 4))}, TypeError, "is float64; expected float16, bfloat16 or"),
    ({"topk_weights": output((2, 5), "float32")}, ValueError, "with topk from 1 to 4"),
    ({"topk_weights": output((3, 2), "float32")}, ValueError, "expected [2, topk]"),
    ({"topk_weights": output((2, 2), "float16")}, TypeError, "topk_weights is float16"),
    ({"topk_ids": output((2, 1), "int32")}, ValueError, "topk_ids is [2, 1]; expected [2, 2]"),
    ({"e_score_correction_bias": np.ones(3, "float32")}, ValueError, "bias is [3]; expected [4]"),
    ({"is_padding": np.ones(2, "int32")}, TypeError, "is_padding is int32"),
    ({"is_padding": np.ones(3, bool)}, ValueError, "is_padding is [3]; expected [2]"),
    ({"token_expert_indices": output((2, 2), "int64")}, TypeError, "indices is int64"),
    ({"routed_scaling_factor": np.inf}, ValueError, "routed_scaling_factor is inf"),
)
def test_refusals(topk_sigmoid, arguments, error, message):
    valid = {
        "gating_output": random((2, 4), "float32"),
        "renormalize": True,
        "routed_scaling_factor": 1,
        "topk_weights": output((2, 2), "float32"),
        "topk_ids": output((2, 2), "int32"),
    }
    assert_refused(topk_sigmoid, error, message, **valid | arguments)


def routed_in_groups(x, bias, groups, kept, topk, renormalize, factor, scoring_func):
    def rounded(values):
        return values.astype(np.float32).astype(x.dtype).astype(np.float64)

    wide = x.astype(np.float64)
    scores = rounded(np.tanh(wide / 2).astype(np.float32) / 2 + 0.5) if scoring_func else wide
    keys = np.nan_to_num(
        rounded(scores + rounded(bias)), nan=-np.inf, posinf=np.inf, neginf=-np.inf
    )
    sums = rounded(np.sort(keys.reshape(len(x), groups, -1))[..., -2:].sum(-1))
    is_kept = (best(sums, kept)[..., None] == np.arange(groups)).any(1)
    competes = is_kept.repeat(x.shape[1] // groups, 1) & np.isfinite(wide)
    experts = best(np.where(competes, keys, -np.inf), topk)
    weights = np.take_along_axis(scores, experts, 1)
    divisor = weights.sum(1, keepdims=True) + 1e-20 if renormalize else 1
    return weights / divisor * factor, experts


def route_in_groups(grouped_topk, x, bias, *settings):
    results = [output((len(x), settings[2]), dtype) for dtype in ("float32", "int32")]
    grouped_topk(x, bias, *settings, *results)
    return [take_result(one) for one in results]


def check_groups(grouped_topk, *arguments):
    weights, experts = route_in_groups(grouped_topk, *arguments)
    expected = routed_in_groups(*arguments)
    np.testing.assert_array_equal(experts, expected[1])
    np.testing.assert_allclose(weights, expected[0], rtol=1e-6, atol=3e-7)


@pytest.mark.parametrize("scoring_func", [0, 1])
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_groups_of_any_size(grouped_topk, dtype, scoring_func):
    sizes = [(2, 1, 1, 2), (8, 4, 2, 3), (60, 3, 2, 6), (64, 32, 5, 10), (256, 8, 4, 8)]
    for turn, (experts, *counts) in enumerate([*sizes, (384, 1, 1, 8), (512, 1, 1, 22)]):
        x, bias = random((30, experts), dtype), random(experts, MODEL_DTYPES[turn % 3], 1)
        check_groups(grouped_topk, x, bias, *counts, turn % 2 == 0, 2.5, scoring_func)


@pytest.mark.smoke
@pytest.mark.parametrize("scoring_func", [0, 1])
def test_groups_with_ties_and_non_finite_scores(grouped_topk, scoring_func):
    x = random((5, 32), "float32")
    x[0], x[1], x[2, ::5], x[3, ::7], x[4, 1::3] = 1, x[1].round(), np.nan, np.inf, -np.inf
    check_groups(grouped_topk, x, np.zeros(32, "float32"), 4, 2, 5, True, 1, scoring_func)


def test_groups_are_ranked_in_the_dtype_of_the_scores(grouped_topk):
    # In float32 the second group would win, and in it the last expert.
    x, bias = np.array([[1, 1, 1, 1]], "bfloat16"), np.float32([0, 0, 0, 2**-9])
    assert route_in_groups(grouped_topk, x, bias, 2, 1, 1, False, 1, 0)[1].tolist() == [[0]]


def test_too_few_finite_scores(grouped_topk):
    x = np.float32([[np.nan, 1, np.nan, 2, 3, 4], [0, 0, np.inf, 2, 3, 4]])
    weights, experts = route_in_groups(
        grouped_topk, x, np.zeros(6, "float32"), 3, 2, 4, False, 2, 0
    )
    assert experts.tolist() == [[0, 1, 2, 3], [5, 4, 3, 2]]
    assert weights.tolist() == [[0.25] * 4, [8, 6, 4, 0]]


def test_tokens_in_groups_are_independent(grouped_topk):
    x, settings = random((200, 96), "float16"), (random(96, "float32"), 8, 3, 6, True, 2.5, 1)
    rows.assert_rows_are_independent(
        lambda at: route_in_groups(grouped_topk, x[at], *settings), 200
    )


@refusals(
    ((3, 1, 2, True, 1, 0), ValueError, "num_expert_group is 3; expected it to split the 8"),
    ((8, 2, 2, True, 1, 0), ValueError, "num_expert_group is 8"),
    ((0, 1, 2, True, 1, 0), ValueError, "num_expert_group is 0"),
    ((4, 5, 2, True, 1, 0), ValueError, "topk_group is 5; expected 1 to 4"),
    ((4, 1, 3, True, 1, 0), ValueError, "topk is 3; expected 1 to the 2 experts"),
    ((4, 2, 3, True, 1, 0), ValueError, "topk_values is [2, 2]; expected [2, 3]"),
    ((4, 2, 2, True, 1, 2), ValueError, "scoring_func is 2"),
)
def test_refusals_of_groups(grouped_topk, arguments, error, message):
    inputs = random((2, 8), "float32"), random(8, "float32")
    outs = output((2, 2), "float32"), output((2, 2), "int32")
    assert_refused(grouped_topk, error, message, *inputs, *arguments, *outs)
