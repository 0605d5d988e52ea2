"""The samplers' tokens, on every device."""

import functools

import numpy as np
import pytest
from harness import arrays, rows
from harness.arrays import FLOATS, output, place, random, take_result
from harness.elementwise import far_apart
from harness.refusals import assert_refused, refusals
from harness.runners import flagged
from harness.sampling import Row, philox, uniform
from hypothesis import given, settings
from hypothesis import strategies as st


def draw(sampler, logits, count=None, order="top_k_first", check_nan=False, seed=7, **settings):
    """With `count`, that many tokens from the one row that `logits` then is."""
    out = output(count or len(logits), "int32")
    sampler(
        logits[None] if count else logits,
        indices=np.zeros(count, "int32") if count else None,
        filter_apply_order=order,
        deterministic=True,
        check_nan=check_nan,
        seed=seed,
        out=out,
        **settings,
    )
    return take_result(out)


@pytest.fixture
def sample(top_k_top_p_sampling_from_logits):
    return functools.partial(draw, top_k_top_p_sampling_from_logits)


def assert_follows_the_definition(sample, logits, count, filters, temperature=1.0):
    row = Row(logits, temperature)
    for top_k, top_p, order in filters:
        tokens = sample(logits, count, order, top_k=top_k, top_p=top_p, temperature=temperature)
        for i, token in enumerate(tokens):
            assert token in row.tokens(uniform(7, i), top_k, top_p, order == "joint"), (
                top_k,
                top_p,
            )


FILTERS = [
    *((k, p, "top_k_first") for k in (0, 1, 5, 50, 1500) for p in (1.0, 0.9, 0.3)),
    *((k, p, "joint") for k in (5, 1500) for p in (0.9, 0.02)),
]


def test_the_reference_generator_is_philox():
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert philox(2**64 - 1, 2**128 - 1) == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("width", "temperature"), [(1, 1.0), (67, 2.0), (3001, 0.4)])
def test_every_dtype_and_filter(sample, dtype, width, temperature):
    assert_follows_the_definition(sample, place(random(width, dtype)), 4, FILTERS, temperature)


@pytest.mark.big
@pytest.mark.parametrize(("dtype", "temperature"), [("float32", 1.0), ("bfloat16", 0.3)])
def test_a_whole_vocabulary(sample, dtype, temperature):
    filters = [(0, 1.0, "joint"), (0, 0.9, "joint"), (50, 0.9, "top_k_first"), (9999, 0.1, "joint")]
    assert_follows_the_definition(sample, random(128_000, dtype), 4, filters, temperature)


@pytest.mark.parametrize("levels", [1, 3])
def test_ties_go_to_the_lower_index(sample, levels):
    logits = np.random.default_rng(0).choice(np.float32([-0.0, 0.0, -1])[:levels], 2001)
    assert_follows_the_definition(sample, logits, 4, FILTERS)


def test_a_mass_that_equals_top_p_is_enough(sample):
    assert set(sample(np.zeros(8, "float32"), 64, top_p=0.25)) == {0, 1}


@pytest.mark.parametrize("masked", [-np.inf, -1e30])
def test_a_token_of_probability_0_is_never_drawn(sample, masked):
    logits = np.full(1100, masked, "float32")
    logits[[3, 700, 1098]] = 0, 0.1, 0.2
    for filters in ({}, {"top_k": 50}, {"top_k": 1000}, {"top_p": 0.9999}):
        assert set(sample(logits, 32, **filters)) == {3, 700, 1098}


@pytest.mark.parametrize("filters", [{}, {"top_k": 5}, {"top_p": 0.5}, {"temperature": 0}], ids=str)
def test_rows_without_a_finite_maximum(sample, filters):
    logits = np.full((3, 300), -np.inf, "float32")
    logits[1], logits[2, [1, 100, 200]] = np.nan, (5, np.inf, np.inf)
    assert list(sample(logits, **filters)) == [-1, -1, 100]


@pytest.mark.parametrize(
    "filters",
    [{}, {"top_k": 5}, {"top_k": 1000}, {"top_p": 0.5}, {"temperature": 0}],
    ids=str,
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_row_with_nan_gives_no_token(sample, filters, dtype):
    logits = random((5, 1100), dtype)
    logits[:, 40] = 100
    logits[[0, 1, 2, 3], [0, 700, 1099, 41]] = np.nan, -np.nan, np.nan, np.nan
    logits[3, 40] = np.inf
    assert list(sample(logits, **filters)) == [-1, -1, -1, -1, 40]


@pytest.mark.parametrize("random_val", [0.0, 0.5])
def test_the_deprecated_sampler_gives_no_token_for_nan(random_sample_infinilm, random_val):
    out = output((), "int32")
    random_sample_infinilm(np.float32([1, np.nan, 3]), random_val, 0.9, 2, 1.0, out)
    assert take_result(out) == -1


def test_extreme_temperatures(sample):
    logits = np.float32([1, 3, -np.inf, 3, 2])
    assert set(sample(logits, 48, temperature=0)) == {1}
    assert set(sample(logits, 48, temperature=1e-300)) == {1, 3}
    assert set(sample(logits, 48, temperature=np.inf)) == {0, 1, 3, 4}
    assert set(sample(logits, 48, temperature=1e30, top_p=0.7)) == {1, 3, 4}


@pytest.mark.big
def test_tokens_come_in_proportion(sample):
    odds = np.array([0.05, 0.4, 0.02, 0.3, 0.2, 0.03])
    counts = np.bincount(sample(np.log(odds).astype("float32"), 20_000, top_p=0.94), minlength=6)
    expected = 20_000 * np.where(odds > 0.04, odds, 0) / 0.95
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()


@settings(max_examples=30)
@given(data=st.data(), dtype=st.sampled_from(FLOATS))
def test_settings_for_each_row_in_any_layout(top_k_top_p_sampling_from_logits, data, dtype):
    def column(choices, *dtypes):
        values = np.random.default_rng(data.draw(st.integers(0, 99))).choice(choices, 5)
        typed = values.astype(data.draw(st.sampled_from(dtypes)))
        return place(typed, data.draw(arrays.layouts(1)))

    logits = place(random((3, 150), dtype), data.draw(arrays.layouts(2)))
    top_k, indices = column([-1, 0, 3, 40, 999], "i4", "i8"), column(3, "i4", "i8")
    top_p, temperature = column([0, 0.5, 0.9, 1], *FLOATS), column([0, 0.5, 2], *FLOATS)
    seed, offset = column([-5, 1, 2**40], "i8", "u8"), column([0, 9, 2**35], "i8", "i4")
    out = output(5, indices.dtype, data.draw(arrays.layouts(1)))
    top_k_top_p_sampling_from_logits(
        logits, top_k, top_p, indices, "top_k_first", True, True, seed, offset, temperature, out
    )
    for i, token in enumerate(take_result(out)):
        row = Row(logits[indices[i]], float(temperature[i]) or 1)
        k = top_k[i] if temperature[i] else 1
        assert token in row.tokens(uniform(seed[i], offset[i]), k, float(top_p[i]))


def test_which_draw_a_row_takes(sample):
    logits, every = random(500, "float32"), functools.partial(np.full, 6, dtype="int64")
    stream = sample(logits, 9)
    assert len(set(stream)) > 6
    np.testing.assert_array_equal(sample(logits, 6, offset=3), stream[3:])
    np.testing.assert_array_equal(
        sample(logits, 6, seed=np.array([7]), offset=np.array(3)), stream[3:]
    )
    np.testing.assert_array_equal(sample(logits, 6, seed=every(7), offset=3), stream[3])
    np.testing.assert_array_equal(sample(logits, 6, offset=every(3)), stream[3])
    assert list(sample(logits, 9, seed=8)) != list(stream)
    assert list(sample(logits, 9, seed=None)) != list(sample(logits, 9, seed=None))


@pytest.mark.big
def test_any_number_of_threads(top_k_top_p_sampling_from_logits, sample):
    logits, out = random((9, 5000), "bfloat16"), np.empty(9, "int64")
    short_form = logits, None, 0.9, 7, None, None
    rows.assert_same_on_any_threads(top_k_top_p_sampling_from_logits, *short_form, out=out)
    np.testing.assert_array_equal(out, sample(logits, top_p=0.9))


def test_offsets_past_2_to_the_31(sample):
    logits = random((3, 20), "float16")
    far = far_apart(logits)
    np.testing.assert_array_equal(sample(far), sample(logits))


def test_no_rows(sample):
    assert sample(np.ones((0, 5), "float32"), top_k=np.ones(0, "int32")).shape == (0,)


def test_the_seeded_older_sampler(top_k_top_p_sample_infinilm):
    logits, out, seed = random((6, 300), "float32"), output(6, "int32"), 2**64 - 3
    k, p = np.array([20]), np.linspace(0, 1, 6)
    top_k_top_p_sample_infinilm(logits, k, p, seed, 2**32 - 2, out)
    for i, token in enumerate(take_result(out)):
        assert token in Row(logits[i]).tokens(uniform(seed, 2**32 - 2 + i), 20, p[i])


def test_the_unseeded_older_sampler(top_k_top_p_sampler):
    logits, outs = np.tile(np.float32([0, 5, 5, 1]), (64, 1)), np.empty((2, 64), "int32")
    top_k_top_p_sampler(logits, np.array([2]), None, outs[0])
    top_k_top_p_sampler(logits, None, np.array([0.9]), outs[1])
    assert set(outs[0]) == set(outs[1]) == {1, 2}
    assert list(outs[0]) != list(outs[1])


@pytest.mark.parametrize(
    ("dtype", "out_dtype"), [*zip(FLOATS, ["i2", "u4", "i4", "i8"], strict=True)]
)
def test_the_sampler_by_quantile(random_sample_infinilm, dtype, out_dtype):
    def pick(*settings):
        out = output((), out_dtype)
        random_sample_infinilm(logits, *settings, out)
        return int(take_result(out))

    logits = random(1200, dtype)
    row = Row(logits, 0.7)
    for quantile in (0.1, 0.55, 0.99, 1.0):
        for top_p, top_k in ((0.8, 5000), (0.8, 20), (0.05, 300), (1.5, 5000)):
            tokens = row.tokens_at_quantile(quantile, top_k, top_p)
            assert pick(quantile, top_p, top_k, 0.7) in tokens
    for greedy in ((0, 0.8, 9, 1), (0.9, 0, 9, 1), (0.9, 0.8, 1, 1), (0.9, 0.8, 9, 0)):
        assert pick(*greedy) == row.ranked[0]


X, OUT = np.ones((2, 200), "float32"), np.ones(2, "int32")


def call(logits=X, top_k=None, top_p=None, indices=None, order="joint", offset=0, heat=1, out=OUT):
    return logits, top_k, top_p, indices, order, True, True, 1, offset, heat, out


@refusals(
    (call(X[0]), ValueError, "logits is [200]; expected rank 2"),
    (call(X.astype("int32")), TypeError, "logits is int32"),
    (call(X[:, :0]), ValueError, "logits is [2, 0] and out is int32; expected 1 to"),
    (call(top_k=X[0, :2]), TypeError, "top_k is float32"),
    (call(top_p=X[0, :3]), ValueError, "top_p is [3]; expected one value or [2]"),
    (call(indices=np.zeros(3, "int32")), ValueError, "out is [2]; expected [3]"),
    (call(order="top_p_first"), ValueError, "filter_apply_order is 'top_p_first'"),
    (call(offset=-1), ValueError, "offset is -1; expected 0 or more"),
    (call(heat=np.nan), ValueError, "temperature is nan; expected 0 or more"),
    (call(out=OUT.astype("float32")), TypeError, "out is float32"),
)
def test_refusals(top_k_top_p_sampling_from_logits, arguments, error, message):
    assert_refused(top_k_top_p_sampling_from_logits, error, message, *arguments)


@refusals(
    (call(indices=np.array([0, 2])), ValueError, "indices[1] is 2; expected one of the 2 rows"),
    (call(indices=np.array([0, -1])), ValueError, "indices[1] is -1"),
    (call(np.float32([[1, 2], [3, np.nan]])), ValueError, "row 1 of logits has NaN"),
)
def test_bad_contents(top_k_top_p_sampling_from_logits, arguments, error, message):
    sampler, out = top_k_top_p_sampling_from_logits, output(2, "int32")
    out[...] = 5
    if sampler.refuses_bad_indices:
        assert_refused(sampler, error, message, *arguments[:-1], out)
    else:
        with flagged("NaN in the logits" if "NaN" in message else "a row out of range"):
            sampler(*arguments[:-1], out)
        assert take_result(out)[1] == -1


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("step", [1, -2])
def test_check_nan_tells_nan_from_infinity(top_k_top_p_sampling_from_logits, dtype, step):
    sampler, out = top_k_top_p_sampling_from_logits, output(2, "int32")
    logits = np.zeros((2, 150), dtype)[:, ::step]
    logits[:, 3], logits[:, 70] = -np.inf, np.inf
    sampler(*call(logits)[:-1], out)
    assert take_result(out).tolist() == [70, 70]
    logits[1, 74] = -np.nan
    if sampler.refuses_bad_indices:
        assert_refused(sampler, ValueError, "row 1 of logits has NaN", *call(logits))
    else:
        with flagged("NaN in the logits"):
            sampler(*call(logits)[:-1], out)
        assert take_result(out).tolist() == [70, -1]


def test_a_negative_temperature_in_a_tensor(top_k_top_p_sampling_from_logits):
    sampler, heat = top_k_top_p_sampling_from_logits, np.float32([1, -1])
    if sampler.refuses_bad_indices:
        assert_refused(sampler, ValueError, "temperature[1] is -1", *call(heat=heat))
    else:
        out = output(2, "int32")
        with flagged("a negative or NaN temperature"):
            sampler(*call(heat=heat)[:-1], out)
        assert take_result(out)[1] == 0


@refusals(
    ((X, 0.5, 1, 1, 1, OUT[:1]), ValueError, "logits is [2, 200]; expected rank 1"),
    ((X[0], 1.5, 1, 1, 1, OUT[:1]), ValueError, "random_val is 1.5; expected 0 to 1"),
    ((X[0], 0.5, 1, 0, 1, OUT[:1]), ValueError, "topk is 0; expected 1 or more"),
    ((X[0], 0.5, 1, 1, 1, OUT), ValueError, "out is [2]; expected one element"),
    ((X[0], 0.5, 1, 1, 1, np.ones(1, "int8")), ValueError, "out is int8; expected 1 to 128"),
)
def test_the_sampler_by_quantile_refuses(random_sample_infinilm, arguments, error, message):
    assert_refused(random_sample_infinilm, error, message, *arguments)
