"""Embedding's results, on every device."""

import numpy as np
import pytest
import torch
from harness import arrays, elementwise
from harness.arrays import FLOATS, output, place, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused
from harness.runners import flagged
from hypothesis import given
from hypothesis import strategies as st


@few_examples
@given(data=st.data())
def test_any_layout_and_dtype(embedding, data):
    dtype = data.draw(elementwise.dtypes(embedding, elementwise.EVERY_DTYPE))
    weight = elementwise.values((11, data.draw(st.sampled_from([0, 1, 8, 77]))), dtype)
    shape = data.draw(st.lists(st.integers(0, 5), max_size=3))
    index_dtype = data.draw(st.sampled_from(["int64", "int32", "uint32", "uint64"]))
    tokens = np.array(np.random.default_rng(0).integers(0, 11, shape), index_dtype)
    out = elementwise.output(data, weight[tokens].shape, dtype)
    embedding(placed(data, tokens), placed(data, weight), out)
    assert_same_bits(take_result(out), weight[tokens])


@pytest.mark.smoke
@pytest.mark.parametrize("attributes", [(), (-2, True, True), (3, None, 2.0, True, False)], ids=str)
def test_what_concerns_gradients_changes_nothing_and_weight_may_be_read_only(embedding, attributes):
    weight, tokens, out = random((5, 9), "float32"), np.array([3, 0, 3]), output((3, 9), "float32")
    weight.flags.writeable = False
    assert embedding(tokens, weight, *attributes, out) is None
    assert_same_bits(take_result(out), weight[tokens])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("p", [1.0, 2.0, 2.5, np.inf])
def test_max_norm_scales_the_chosen_rows_of_weight(embedding, dtype, p):
    original = (random((8, 33), "float64") * np.geomspace(0.001, 10, 8)[:, None]).astype(dtype)
    tokens, expected = np.array([7, 0, 5, 7, 1, 7]), original.astype("float64")
    torch.embedding_renorm_(torch.from_numpy(expected), torch.from_numpy(tokens), 0.7, p)
    weight, out = place(original, arrays.Layout((-1, 2), (0, 1), (1, 0))), output((6, 33), dtype)
    embedding(tokens, weight, None, 0.7, p, False, False, out)

    result = take_result(weight)
    computing = 8 * arrays.compute_epsilon(dtype) * np.abs(expected)
    arrays.assert_within(result, expected, computing + arrays.rounding_error(expected, dtype))
    assert_same_bits(result[[0, 1, 2, 3, 4, 6]], original[[0, 1, 2, 3, 4, 6]])
    assert_same_bits(take_result(out), result[tokens])


@pytest.mark.parametrize("pitch", [64, 68])
def test_rows_of_whole_vectors(embedding, pitch):
    weight, tokens = random((9, pitch), "float16")[:, :64], np.arange(40).reshape(2, 20) % 9
    out = output((2, 20, 64), "float16")
    embedding(tokens, weight, out)
    assert_same_bits(take_result(out), weight[tokens])


@pytest.mark.parametrize("p", [2.0, np.inf])
def test_max_norm_of_wide_and_extreme_rows(embedding, p):
    original = random((3, 300), "float32") * np.float32([[1], [0], [1]])
    original[2, 200] = np.nan
    weight, tokens, out = original.copy(), np.array([0, 1, 2, 0]), output((4, 300), "float32")
    embedding(tokens, weight, None, 0.5, p, False, False, out)
    expected = original[0] * (0.5 / (np.linalg.norm(original[0].astype(float), p) + 1e-7))
    arrays.assert_within(weight[0], expected, 8 * arrays.compute_epsilon("f4") * np.abs(expected))
    assert_same_bits(weight[1:], original[1:])


def test_a_row_is_scaled_once_however_often_it_is_chosen(embedding):
    """The rows are so large that the 1e-7 is lost, and rounding leaves half of them over 1."""

    def scaled_weight(repeats):
        weight, tokens = 1000 * random((200, 64), "float32"), np.tile(np.arange(200), repeats)
        out = output((len(tokens), 64), "float32")
        embedding(tokens, weight, None, 1.0, 2.0, False, False, out)
        assert_same_bits(take_result(out), weight[tokens])
        return weight

    result = elementwise.on_any_number_of_threads(lambda: scaled_weight(20))
    assert_same_bits(result, scaled_weight(1))


def test_offsets_past_2_to_the_31(embedding):
    weight, tokens = random((3, 5), "float16"), np.array([2, 1], "int32")
    out = elementwise.far_apart(arrays.blank((2, 5), "float16"))
    embedding(tokens, elementwise.far_apart(weight), out)
    assert_same_bits(out, weight[tokens])


@pytest.mark.parametrize("token", [np.int32(-1), np.int64(4), np.int64(2**32), np.uint64(2**63)])
def test_a_token_out_of_range(embedding, token):
    weight, out = random((4, 8), "float32"), output((2, 8), "float32")
    arguments = np.array([1, token], token.dtype), weight, None, 0.1, 2.0, False, False, out
    if embedding.refuses_bad_indices:
        message = f"input holds {token}; ... 4 rows of weight"
        assert_refused(embedding, ValueError, message, *arguments)
        return
    before = weight.copy()
    with flagged("a token out of range"):
        embedding(*arguments)
    assert_same_bits(weight[[0, 2, 3]], before[[0, 2, 3]])
    arrays.assert_equal(take_result(out), [weight[1], np.zeros(8)])


def test_refusals(embedding):
    tokens, weight, out = np.array([1, 0]), random((4, 3), "float32"), random((2, 3), "float32")
    frozen, whole = np.broadcast_to(weight, (4, 3)), weight.astype("int8")
    no_gradients = False, False
    for error, message, *arguments in [
        (TypeError, "input is float32", out[:, 0].copy(), weight, out),
        (TypeError, "out is float16", tokens, weight, out.astype("float16")),
        (TypeError, "weight is int8", tokens, whole, 0, 1.0, 2.0, *no_gradients, whole[:2].copy()),
        (ValueError, "weight is [3]; expected rank 2", tokens, weight[0], out),
        (ValueError, "out is [1, 3]; expected [2, 3]", tokens, weight, out[:1]),
        (ValueError, "out overlaps weight", tokens, weight, weight[:2]),
        (ValueError, "padding_idx is 4; expected -4 to 3", tokens, weight, 4, *no_gradients, out),
        (ValueError, "max_norm is -1", tokens, weight, None, -1.0, 2.0, *no_gradients, out),
        (ValueError, "norm_type is 0", tokens, weight, None, 1.0, 0.0, *no_gradients, out),
    ]:
        assert_refused(embedding, error, message, *arguments)
    if embedding.device.platform == "cpu":  # A device's tensors have no such flag.
        arguments = tokens, frozen, None, 1.0, 2.0, *no_gradients, out
        assert_refused(embedding, ValueError, "weight is read-only", *arguments)
