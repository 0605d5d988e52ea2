"""SamplingParams, against transformers' logits and NumPy."""

import collections
import math

import numpy as np
import pytest
from harness import marks
from harness.language_models import TOKENS, edit_json, exact_logits, random_model
from infini.ops.llm import LLM, SamplingParams
from tokenizers import Tokenizer, decoders, models

pytestmark = marks.LANGUAGE_MODEL


@pytest.fixture(scope="module")
def model():
    return random_model()


@pytest.fixture(scope="module")
def llm(model, tmp_path_factory):
    """Token 12 is spelt "12,"."""
    model.save_pretrained(path := tmp_path_factory.mktemp("model"))
    tokenizer = Tokenizer(models.WordLevel({f"{token},": token for token in range(200)}))
    tokenizer.decoder = decoders.Fuse()
    tokenizer.save(str(path / "tokenizer.json"))
    return LLM(path)


def greedy(llm, **options):
    [result] = llm.generate([TOKENS], SamplingParams(temperature=0, **options))
    return result


def spelt(tokens):
    return "".join(f"{token}," for token in tokens)


@pytest.mark.parametrize(
    "options",
    [
        {"repetition_penalty": 0.3},
        {"presence_penalty": -2},
        {"frequency_penalty": -1.5},
        {"logit_bias": {5: 3.0, 50: 2.5}, "repetition_penalty": 1.5, "frequency_penalty": 0.2},
    ],
    ids=str,
)
def test_penalties_and_bias(model, llm, options):
    result = greedy(llm, **options)
    assert result.token_ids != greedy(llm).token_ids
    rows = exact_logits(model, TOKENS + result.token_ids)[len(TOKENS) - 1 : -1].astype(float)
    for step, logits in enumerate(rows):
        token = result.token_ids[step]
        logprob = logits[token] - np.logaddexp.reduce(logits)
        assert result.logprobs[step] == pytest.approx(logprob, abs=1e-4)
        for biased, bias in options.get("logit_bias", {}).items():
            logits[biased] += bias
        seen, factor = TOKENS + result.token_ids[:step], options.get("repetition_penalty", 1)
        logits[seen] = np.where(logits > 0, logits / factor, logits * factor)[seen]
        counts = np.bincount(result.token_ids[:step], minlength=200)
        logits -= counts * options.get("frequency_penalty", 0)
        logits -= (counts > 0) * options.get("presence_penalty", 0)
        assert token == logits.argmax()


@pytest.mark.parametrize("cut", [{"top_k": 3}, {"top_p": 0.3}, {"min_p": 0.4}], ids=str)
def test_draws_follow_the_distribution(model, llm, cut):
    weights = np.exp(exact_logits(model, [3])[0].astype(float) / 0.8)
    order = np.argsort(-weights)
    shares = weights[order] / weights.sum()
    within_top_p = np.cumsum(shares) - shares < cut.get("top_p", 2)
    kept = (within_top_p & (shares >= cut.get("min_p", 0) * shares[0])).sum()
    tokens = order[: min(kept, cut.get("top_k", 200))]
    params = [SamplingParams(max_tokens=1, temperature=0.8, seed=n, **cut) for n in range(1000)]
    counts = collections.Counter(r.token_ids[0] for r in llm.generate([[3]] * 1000, params))
    assert set(counts) == set(tokens)
    expected = 1000 * weights[tokens] / weights[tokens].sum()
    assert (np.abs([counts[token] for token in tokens] - expected) < 4 * expected**0.5).all()


def test_without_a_seed_each_request_has_its_own_draws(llm):
    first, second = llm.generate([TOKENS] * 2, SamplingParams(temperature=100))
    assert first.token_ids != second.token_ids


def test_a_stop_string_may_span_tokens(llm):
    whole = greedy(llm)
    assert (whole.text, whole.finish_reason) == (spelt(whole.token_ids), "length")
    stop = spelt(whole.token_ids[5:8])[1:-1]
    # The second begins as the text ends, so the stream holds that back and then must give it.
    for stops, count, text in (
        (["x", stop], 8, whole.text.partition(stop)[0]),
        (whole.text[-3:] + "x", 16, whole.text),
    ):
        result = greedy(llm, stop=stops)
        assert (result.text, result.token_ids) == (text, whole.token_ids[:count])
        assert result.finish_reason == ("stop" if count == 8 else "length")
        assert "".join(llm.stream(TOKENS, SamplingParams(temperature=0, stop=stops))) == text


def test_tokens_that_end_a_text(llm):
    tokens = greedy(llm).token_ids
    ended = tokens[: tokens.index(tokens[4]) + 1]
    edit_json(llm.path / "generation_config.json", eos_token_id=ended[-1])
    ending = LLM(llm.path)
    for result in (greedy(ending), greedy(ending, ignore_eos=True, stop_token_ids=ended[-1:])):
        assert (result.token_ids, result.text) == (ended, spelt(ended[:-1]))
        assert (len(result.logprobs), result.finish_reason) == (len(ended), "stop")
    assert greedy(ending, ignore_eos=True).token_ids == tokens


BAD = {
    "max_tokens": [0, 2.5, "3", True],
    "temperature": [-0.1, math.nan, math.inf, None],
    "top_k": [-2, 1.5],
    "top_p": [0, 1.1, math.nan],
    "min_p": [-0.1, 1.1],
    "presence_penalty": [-2.1, 2.1],
    "frequency_penalty": [-2.1, 2.1],
    "repetition_penalty": [0, math.inf],
    "seed": [2**63, 0.5],
    "stop": ["", ["a", ""], [3], 3],
    "stop_token_ids": [3],
    "ignore_eos": ["no"],
    "logit_bias": [{3: math.nan}, {3: math.inf}, [3]],
}


@pytest.mark.parametrize("name", BAD)
def test_a_value_out_of_range_is_refused_by_name(name):
    for value in BAD[name]:
        with pytest.raises(ValueError, match=f"^{name}"):
            SamplingParams(**{name: value})


def test_the_ends_of_the_ranges_work(llm):
    expected = greedy(llm).token_ids
    for options in ({"top_k": 1}, {"min_p": 1}, {"top_p": 1e-30}, {"temperature": 1e-30}):
        params = SamplingParams(**{"top_k": 2**70, "seed": -(2**63), **options})
        assert llm.generate([TOKENS], params)[0].token_ids == expected
