"""Penalties, the bias, min_p and the bitmask, against float64; and a whole step of an engine."""

import numpy as np
import pytest
from harness import arrays, rows, sampling
from harness.arrays import FLOATS, place, random, take_result
from harness.elementwise import assert_same_bits, far_apart, few_examples, placed
from harness.refusals import assert_refused, assert_refused_or_flagged, refusals
from hypothesis import given
from hypothesis import strategies as st
from infini import ops

DTYPES = st.sampled_from(FLOATS)
INDEX_DTYPES = st.sampled_from(["int32", "int64", "uint32"])
WIDTHS = st.sampled_from([1, 7, 32, 33, 64, 95, 300])
BAD_INDEX, BAD_SETTING = "a row, token or prefix sum out of range", "a penalty, min_p or"


def bad_values(*rows):
    """Parametrises a test by (arguments, the CPU's message, a device's cause)."""
    return pytest.mark.parametrize(
        ("arguments", "message", "cause"), rows, ids=[row[1] for row in rows]
    )


def assert_rounded(actual, expected, computing=0):
    with np.errstate(invalid="ignore"):
        allowed = arrays.rounding_error(expected, actual.dtype) * 1.001 + 1e-14 + computing
    arrays.assert_within(actual, expected, allowed)


def histories(lengths, vocabulary, seed):
    generator = np.random.default_rng(seed)
    return [generator.integers(0, vocabulary, length) for length in lengths]


def padded(history, pad, dtype="int64"):
    longest = max(map(len, history))
    return np.array([[*row, *[pad] * (longest - len(row))] for row in history], dtype)


def flat(history, dtype="int64"):
    return np.concatenate(history).astype(dtype), np.cumsum([0, *map(len, history)], dtype=dtype)


def penalised(logits, prompts, outputs, presence, frequency, repetition):
    """As vLLM has it, with counts over the whole vocabulary."""
    logits = logits.astype(np.float64)
    in_prompt, counts = (
        np.array([np.bincount(row, minlength=logits.shape[1]) for row in history])
        for history in (prompts, outputs)
    )
    presence, frequency, repetition = (
        np.reshape(one, (-1, 1)).astype(np.float64) for one in (presence, frequency, repetition)
    )
    factor = np.where(in_prompt + counts > 0, repetition, 1)
    logits = np.where(logits > 0, logits / factor, logits * factor)
    return logits - frequency * counts - presence * (counts > 0)


@few_examples
@given(data=st.data(), dtype=DTYPES, index_dtype=INDEX_DTYPES, width=WIDTHS)
def test_penalties_in_any_form(apply_penalties, data, dtype, index_dtype, width):
    values = random((4, width), dtype)
    values[3, ::2] = -np.inf
    prompts, outputs = histories([9, 0, 40, 5], width, 1), histories([0, 30, 3, 8], width, 2)
    arguments = {}
    for name, history in (("prompt", prompts), ("output", outputs)):
        pad = data.draw(st.sampled_from([None, width] + [-1] * (index_dtype != "uint32")))
        forms = flat(history, index_dtype) if pad is None else [padded(history, pad, index_dtype)]
        for key, form in zip([f"{name}_tokens", f"cu_{name}_lens"], forms, strict=False):
            arguments[key] = placed(data, form)
    penalties = [[0.5, -1, 0, 2], [0.25, 0.1, 0, -2], [1.3, 1, 0.7, 2]]
    penalties = [
        one[0] if data.draw(st.booleans()) else placed(data, np.array(one, data.draw(DTYPES)))
        for one in penalties
    ]
    names = [f"{name}_penalties" for name in ("presence", "frequency", "repetition")]
    logits = placed(data, values)
    apply_penalties(logits, **arguments, **dict(zip(names, penalties, strict=True)))
    expected = penalised(values, prompts, outputs, *penalties)
    # A device without float64 rounds each step to float32.
    terms = np.abs(penalised(np.zeros(values.shape), prompts, outputs, *penalties)) + 2
    computing = 0 if apply_penalties.takes("float64") else 2**-22 * (np.abs(expected) + terms)
    assert_rounded(take_result(logits), expected, computing)


@pytest.mark.smoke
def test_penalties_over_a_whole_vocabulary(apply_penalties):
    values = arrays.small_integers((3, 9000), "float32")
    prompts, outputs = histories([3000, 0, 700], 9000, 1), histories([600, 5000, 1], 9000, 2)
    outputs[0][:6] = [0, 4095, 4096, 4096, 8192, 8999]
    logits, (prompt_tokens, cu_prompt_lens) = place(values), flat(prompts)
    apply_penalties(
        logits, prompt_tokens, padded(outputs, 9000), 0.5, 0.25, 2, cu_prompt_lens, None
    )
    arrays.assert_equal(take_result(logits), penalised(values, prompts, outputs, 0.5, 0.25, 2))


def test_only_repetition_counts_the_prompt(apply_penalties):
    logits = np.float32([[4, -4, 4, -4, 4]])
    apply_penalties(logits, np.int32([[0, 1, 1, 2]]), np.int32([[2, 3, 3, 3]]), 0.5, 0.25, 2)
    assert logits.tolist() == [[2, -8, 1.25, -9.25, 4]]


def test_what_is_left_out_is_no_penalty(apply_penalties):
    logits, tokens = np.float32([[4, 4]]), np.int32([[1, 1]])
    apply_penalties(logits, tokens, tokens)
    apply_penalties(logits, None, None, 1, 1, 2)
    apply_penalties(logits, tokens[:, :0], tokens[:, :0], 1, 1, 2)
    apply_penalties(logits, output_tokens=tokens, frequency_penalties=1)
    assert logits.tolist() == [[4, 2]]


def valid_penalties():
    return {
        "logits": np.ones((2, 5), "float32"),
        "output_tokens": np.int32([[1], [2]]),
        "presence_penalties": 1,
    }


@refusals(
    ({"prompt_tokens": np.int32([1, 2])}, ValueError, "expected [2, L], or cu_prompt_lens"),
    ({"prompt_tokens": np.ones((2, 1))}, TypeError, "prompt_tokens is float64"),
    ({"cu_prompt_lens": np.int32([0, 1, 2])}, TypeError, "given without prompt_tokens"),
    (
        {"output_tokens": np.int32([1, 2]), "cu_output_lens": np.int32([0, 2])},
        ValueError,
        "cu_output_lens is [2]; expected [3]",
    ),
    ({"repetition_penalties": 0}, ValueError, "repetition_penalties is 0; expected a finite"),
    ({"presence_penalties": np.ones(3)}, ValueError, "is [3]; expected one value or [2]"),
    ({"logits": np.ones(5)}, ValueError, "logits is [5]"),
)
def test_penalties_refuse(apply_penalties, arguments, error, message):
    assert_refused(apply_penalties, error, message, **valid_penalties() | arguments)


@bad_values(
    ({"output_tokens": np.int32([[1], [6]])}, "output_tokens holds 6; expected one of", BAD_INDEX),
    ({"prompt_tokens": np.int32([[1], [-2]])}, "prompt_tokens holds -2", BAD_INDEX),
    *(
        ({"output_tokens": np.int32([1, 2]), "cu_output_lens": np.int32(cu)}, message, BAD_INDEX)
        for cu, message in (
            ([0, 1, 3], "cu_output_lens gives row 1 the tokens from 1 to 3"),
            ([0, 2, 1], "from 2 to 1"),
            ([-1, 1, 2], "from -1 to 1"),
        )
    ),
    ({"repetition_penalties": np.float32([1, -1])}, "repetition_penalties[1] is -1", BAD_SETTING),
    (
        {"frequency_penalties": np.float32([1, np.nan])},
        "frequency_penalties[1] is nan",
        BAD_SETTING,
    ),
    ({"presence_penalties": np.float32([np.inf, 1])}, "presence_penalties[0] is inf", BAD_SETTING),
)
def test_bad_values_in_penalties(apply_penalties, arguments, message, cause):
    assert_refused_or_flagged(apply_penalties, message, cause, **valid_penalties() | arguments)


@few_examples
@given(data=st.data(), dtype=DTYPES, index_dtype=INDEX_DTYPES, count=st.integers(0, 30))
def test_the_bias_adds_up(apply_logit_bias, data, dtype, index_dtype, count):
    values = arrays.small_integers((3, 7), dtype)
    places = [histories([count], size, size)[0].astype(index_dtype) for size in values.shape]
    bias = arrays.small_integers(count, data.draw(DTYPES))
    bias[:1] = -np.inf
    logits, expected = placed(data, values), values.astype(np.float64)
    apply_logit_bias(logits, *(placed(data, one) for one in (*places, bias)))
    np.add.at(expected, tuple(places), bias.astype(np.float64))
    arrays.assert_equal(take_result(logits), expected)


@pytest.mark.smoke
def test_a_long_list_of_biases(apply_logit_bias):
    places = [histories([1000], size, size)[0] for size in (3, 40)]
    logits, bias = np.zeros((3, 40), "float32"), arrays.small_integers(1000, "float32")
    apply_logit_bias(logits, *places, bias)
    np.subtract.at(logits, tuple(places), bias)
    arrays.assert_equal(logits, 0)


def valid_bias():
    return {
        "logits": np.ones((2, 5), "float32"),
        "rows": np.int32([0, 1]),
        "token_ids": np.int32([3, 4]),
        "bias": np.ones(2, "float32"),
    }


@refusals(
    ({"bias": np.ones(3)}, ValueError, "bias is [3]; expected [2]"),
    ({"bias": np.int32([1, 1])}, TypeError, "bias is int32"),
)
def test_the_bias_refuses(apply_logit_bias, arguments, error, message):
    assert_refused(apply_logit_bias, error, message, **valid_bias() | arguments)


@bad_values(
    ({"rows": np.int32([0, 2])}, "rows holds 2; expected one of the 2 rows", BAD_INDEX),
    ({"logits": np.ones((0, 5), "float32")}, "rows holds 0", BAD_INDEX),
    ({"token_ids": np.int32([0, -1])}, "token_ids holds -1", BAD_INDEX),
    ({"token_ids": np.int32([0, 5])}, "token_ids holds 5; expected one of the 5", BAD_INDEX),
)
def test_bad_places_of_a_bias(apply_logit_bias, arguments, message, cause):
    assert_refused_or_flagged(apply_logit_bias, message, cause, **valid_bias() | arguments)


def cut_by_min_p(logits, min_p, temperature):
    scaled = logits.astype(np.float64) / np.reshape(temperature, (-1, 1))
    weights = np.exp(scaled - scaled.max(1, keepdims=True))
    return np.where(weights < np.reshape(min_p, (-1, 1)), -np.inf, logits).astype(logits.dtype)


@few_examples
@given(data=st.data(), dtype=DTYPES, width=WIDTHS)
def test_min_p_in_any_layout(apply_min_p, data, dtype, width):
    values = random((4, width), dtype)
    min_p = data.draw(st.sampled_from([0.1, np.float32([0.05, 0, 1, 0.5])]))
    temperature = data.draw(st.sampled_from([None, 0.6, np.float64([0.3, 1, 2, 5])]))
    logits = placed(data, values)
    apply_min_p(logits, min_p, temperature)
    expected = cut_by_min_p(values, min_p, 1 if temperature is None else temperature)
    assert_same_bits(take_result(logits), expected)


@pytest.mark.smoke
def test_min_p_at_the_extremes(apply_min_p):
    inf, nan = np.inf, np.nan
    logits = np.float32([[1, 3, 3], [1, 3, 9], [1, inf, 3], [-inf] * 3, [1, nan, 9], [1, 2, 3]])
    apply_min_p(logits, np.float32([0.1, 1, 0.1, 0.1, 0.5, 0]), np.float32([0, inf, 1, 1, 1, 0]))
    expected = [[-inf, 3, 3], [1, 3, 9], [-inf, inf, -inf], [-inf] * 3, [1, nan, 9], [1, 2, 3]]
    arrays.assert_equal(logits, expected)


def test_min_p_is_not_blurred_by_large_logits(apply_min_p):
    logits = np.float32([[2**24, 2**24 - 1, 2**24 - 2]])
    apply_min_p(logits, np.exp(-1.9))
    assert logits.tolist() == [[2**24, 2**24 - 1, -np.inf]]


def test_min_p_refuses(apply_min_p):
    logits = random((2, 50), "float32")
    assert_refused(apply_min_p, ValueError, "min_p is 1.5; expected 0 to 1", logits, 1.5)


@bad_values(
    ({"min_p": np.float32([0.5, np.nan])}, "min_p[1] is nan", BAD_SETTING),
    ({"min_p": 0.5, "temperature": np.float32([1, -1])}, "temperature[1] is -1", BAD_SETTING),
)
def test_bad_values_in_min_p(apply_min_p, arguments, message, cause):
    assert_refused_or_flagged(apply_min_p, message, cause, random((2, 50), "float32"), **arguments)


def allowed_by(bitmask):
    return np.unpackbits(bitmask.astype("<i4").view("uint8"), -1, bitorder="little").astype(bool)


@few_examples
@given(data=st.data(), dtype=DTYPES, width=WIDTHS, spare_words=st.integers(-1, 1))
def test_the_bitmask_in_any_layout(apply_token_bitmask_inplace, data, dtype, width, spare_words):
    values, bitmask = random((4, width), dtype), random((4, -(-width // 32) + spare_words), "int32")
    bitmask[1, ::2], bitmask[2, 1::2] = -1, 0
    most = min(width, 32 * bitmask.shape[1])
    vocab_size = data.draw(st.none() | st.integers(0, most))
    indices = data.draw(st.none() | st.lists(st.integers(0, 3)).map(np.int64))
    logits = placed(data, values)
    apply_token_bitmask_inplace(logits, placed(data, bitmask), vocab_size, indices)
    masked = most if vocab_size is None else vocab_size
    for row in range(4) if indices is None else indices:
        values[row, :masked][~allowed_by(bitmask)[row, :masked]] = -np.inf
    assert_same_bits(take_result(logits), values)


@pytest.mark.smoke
def test_the_bitmask_of_one_row(apply_token_bitmask_inplace):
    logits = place(np.full(40, np.nan, "float32"))
    apply_token_bitmask_inplace(logits, np.int32([-(2**31) + 2, 4]))
    assert np.flatnonzero(take_result(logits) != -np.inf).tolist() == [1, 31, 34]


@refusals(
    ({"bitmask": np.zeros((2, 2), "int64")}, TypeError, "bitmask is int64"),
    ({"bitmask": np.zeros((1, 2), "int32")}, ValueError, "as many rows in each, or indices"),
    ({"vocab_size": 41}, ValueError, "vocab_size is 41...expected 0 to 40"),
    ({"vocab_size": 33, "bitmask": np.zeros((2, 1), "int32")}, ValueError, "expected 0 to 32"),
    ({"logits": np.ones((1, 2, 40))}, ValueError, "logits is [1, 2, 40]"),
)
def test_the_bitmask_refuses(apply_token_bitmask_inplace, arguments, error, message):
    valid = {"logits": np.ones((2, 40)), "bitmask": np.zeros((2, 2), "int32")}
    assert_refused(apply_token_bitmask_inplace, error, message, **valid | arguments)


@pytest.mark.parametrize(("rows_of_logits", "rows_of_bitmask"), [(1, 2), (2, 1)])
def test_a_row_that_either_lacks(apply_token_bitmask_inplace, rows_of_logits, rows_of_bitmask):
    tensors = np.ones((rows_of_logits, 40), "float32"), np.zeros((rows_of_bitmask, 2), "int32")
    assert_refused_or_flagged(
        apply_token_bitmask_inplace, "indices holds 1", BAD_INDEX, *tensors, None, np.int32([0, 1])
    )


class Batch:
    """Requests that differ in every setting."""

    def __init__(self, count, vocabulary):
        def cycle(*values):
            return np.resize(values, count)

        self.logits = 3 * random((count, vocabulary), "float32")
        self.bitmask = random((count, -(-vocabulary // 32)), "int32")
        self.prompts = histories(cycle(700, 3, 90), vocabulary, 1)
        self.outputs = histories(cycle(0, 200, 11, 40), vocabulary, 2)
        self.penalties = np.array([cycle(0, 0.5), cycle(0.3, 0, 0.1), cycle(1, 1.2, 1.5, 1, 0.9)])
        self.temperature, self.min_p = cycle(0.7, 1, 2.5), cycle(0, 0.02, 0.2, 0.001)
        self.top_k, self.top_p = cycle(0, 40, 5, 0, 900), cycle(1, 0.9, 0.5, 0.8, 1, 0.95, 0.3)
        self.seed, self.offset = random(count, "uint64"), cycle(0, 17, 2**40)

    def step(self, some):
        """The processed logits of these requests, and their tokens."""
        logits, tokens = self.logits[some], np.zeros(len(some), "int64")
        prompts, cu_prompt_lens = flat([self.prompts[row] for row in some])
        outputs, cu_output_lens = flat([self.outputs[row] for row in some])
        penalties, temperature = self.penalties[:, some], self.temperature[some]
        ops.apply_token_bitmask_inplace(logits, self.bitmask[some])
        ops.apply_logit_bias(logits, np.arange(len(some)), some, np.full(len(some), 4.0))
        ops.apply_penalties(logits, prompts, outputs, *penalties, cu_prompt_lens, cu_output_lens)
        ops.apply_min_p(logits, self.min_p[some], temperature)
        settings = (one[some] for one in (self.top_k, self.top_p, self.seed, self.offset))
        ops.top_k_top_p_sampling_from_logits(logits, *settings, temperature, tokens)
        return [logits, tokens]


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_a_request_s_token_depends_on_nothing_else_in_the_batch(isa):
    batch = Batch(60, 3001)
    batch.temperature[::7], batch.logits[5, :64] = 0, np.nan
    rows.assert_rows_are_independent(batch.step, 60)


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_top_p_is_a_share_of_what_min_p_and_top_k_keep():
    batch = Batch(60, 3001)
    logits = np.where(allowed_by(batch.bitmask)[:, :3001], batch.logits, -np.inf)
    logits += 4 * np.eye(60, 3001)
    logits = penalised(logits, batch.prompts, batch.outputs, *batch.penalties)
    logits = cut_by_min_p(logits, batch.min_p, batch.temperature)
    for row, token in enumerate(batch.step(np.arange(60))[1]):
        u = sampling.uniform(batch.seed[row], batch.offset[row])
        expected = sampling.Row(logits[row], batch.temperature[row])
        assert token in expected.tokens(u, batch.top_k[row], batch.top_p[row])


@pytest.mark.big
@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_offsets_past_2_to_the_31():
    batch = Batch(2, 70)
    results = []
    for logits in (batch.logits.copy(), far_apart(batch.logits)):
        ops.apply_token_bitmask_inplace(logits, batch.bitmask | 8)
        ops.apply_logit_bias(logits, np.int32([1]), np.int32([3]), np.ones(1))
        ops.apply_penalties(logits, None, np.int32([[3], [3]]), 0.5)
        ops.apply_min_p(logits, 1e-4)
        results.append(logits)
    assert_same_bits(*results)
