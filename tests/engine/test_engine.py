"""The engine: whatever the scheduler does, a request gets the bits that it gets alone."""

import concurrent.futures
import dataclasses
import itertools
import pickle
import sys
import tracemalloc

import numpy as np
import pytest
from harness import marks
from harness.language_models import TOKENS, exact_logits, random_model, relative_error
from infini import ops
from infini.ops.llm import LLM, SamplingParams, pages, rotary

pytestmark = marks.LANGUAGE_MODEL

GREEDY = SamplingParams(max_tokens=12, temperature=0)
# 2 layers of keys and of values, with 2 heads of 16 float32 each.
TOKEN_BYTES = 2 * 2 * 2 * 16 * 4


@pytest.fixture(scope="module")
def model():
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
    return random_model(**sizes, max_position_embeddings=2**20)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    model.save_pretrained(path := tmp_path_factory.mktemp("model"))
    return path


def workload(count, longest=300):
    """Prompts that often begin alike, each with its own way to sample."""
    random = np.random.default_rng(count)
    common = random.integers(0, 200, longest).tolist()
    prompts = [
        common[: random.integers(longest)] + random.integers(0, 200, 1 + index % 9).tolist()
        for index in range(count)
    ]
    ways = [
        {"temperature": 0},
        {"top_k": 20, "repetition_penalty": 1.3},
        {"top_p": 0.8, "temperature": 1.5, "frequency_penalty": 0.5},
        {"min_p": 0.1, "logit_bias": {7: 2.0}, "stop_token_ids": [7]},
    ]
    return prompts, [
        SamplingParams(max_tokens=int(random.integers(1, longest // 8 + 3)), seed=index, **way)
        for index, way in zip(range(count), itertools.cycle(ways))
    ]


def alone(llm, prompts, params):
    return [llm.generate([prompt], each)[0] for prompt, each in zip(prompts, params, strict=True)]


@pytest.mark.parametrize(
    "options",
    [{}, {"dtype": "bfloat16"}, {"quantization": "q4_0"}, {"kv_cache_dtype": "fp8"}],
    ids=str,
)
def test_no_schedule_changes_a_bit(folder, options):
    prompts, params = workload(12)
    expected = alone(LLM(folder, **options, enable_prefix_caching=False), prompts, params)
    assert [result.num_cached_tokens for result in expected] == [0] * 12
    threads = ops.num_threads()
    for budget, page_size, count in [(512, 32, 1), (7, 1, 2), (61, 5, 3), (100, 256, 2)]:
        llm = LLM(folder, **options, max_num_batched_tokens=budget, block_size=page_size)
        ops.set_num_threads(count)
        try:
            found = llm.generate(prompts, params)
        finally:
            ops.set_num_threads(threads)
        assert found == expected
        assert page_size == 256 or any(result.num_cached_tokens for result in found)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mixtral", {"num_local_experts": 5}),
        ("gemma2", {"sliding_window": 9, "head_dim": 8}),
        ("gpt2", {}),
    ],
    ids=str,
)
def test_no_schedule_changes_a_bit_of_other_architectures(tmp_path, kind, settings):
    random_model(kind, **settings).save_pretrained(tmp_path)
    prompts, params = workload(8, longest=80)
    expected = alone(LLM(tmp_path, enable_prefix_caching=False), prompts, params)
    llm = LLM(tmp_path, max_num_batched_tokens=23, block_size=3)
    assert llm.generate(prompts, params) == expected


@pytest.mark.parametrize("caches_prefixes", [True, False])
def test_preemption_changes_no_bit(folder, caches_prefixes):
    prompts, params = workload(12, longest=40)
    params = [dataclasses.replace(each, max_tokens=50) for each in params]
    options = {"block_size": 4, "enable_prefix_caching": caches_prefixes}
    llm = LLM(folder, kv_cache_memory_bytes=120 * TOKEN_BYTES, **options)
    assert llm.generate(prompts, params) == alone(LLM(folder), prompts, params)
    assert llm.loop.scheduler.preemptions > 3
    assert llm.loop.runner.cache.capacity == 120 // 4


def test_one_request_may_outgrow_the_usual_limit(folder, monkeypatch):
    expected = LLM(folder).generate(
        [TOKENS * 3] * 2, long := SamplingParams(max_tokens=200, seed=1)
    )
    monkeypatch.setattr("infini.ops.llm.engine.USUAL_CACHE_BYTES", 1)
    assert LLM(folder).generate([TOKENS * 3] * 2, long) == expected


def test_logits_do_not_depend_on_the_budget(folder):
    whole, cut = (LLM(folder, max_num_batched_tokens=n).logits(TOKENS * 9) for n in (512, 13))
    np.testing.assert_array_equal(whole, cut)


@pytest.mark.parametrize(
    ("kind", "bytes_each", "error"),
    [("float16", 2, 0.01), ("bfloat16", 2, 0.05), ("fp8", 1, 0.5), ("fp8_e5m2", 1, 0.8)],
)
def test_a_narrower_cache(model, folder, kind, bytes_each, error):
    llm = LLM(folder, kv_cache_dtype=kind)
    assert llm.loop.runner.cache.page_bytes == 32 * TOKEN_BYTES // 4 * bytes_each
    assert 1e-5 < relative_error(llm.logits(TOKENS), exact_logits(model)) < error


def test_a_prefix_counts_only_after_the_same_beginning(folder):
    llm, (a, b, c) = LLM(folder, block_size=4), ([token] * 4 for token in (1, 2, 3))
    prompts = [a + b + c, a + b + c, a + b + c + a, c + b + c, a + c + c]
    results = alone(llm, prompts, [GREEDY] * 5)
    assert [result.num_cached_tokens for result in results] == [0, 8, 12, 0, 4]
    # The next turn of a conversation also finds the answer.
    [turn] = llm.generate([prompts[0] + results[0].token_ids + a], GREEDY)
    assert turn.num_cached_tokens == 20
    llm.reset_prefix_cache()
    assert llm.loop.runner.cache.capacity == 0
    assert llm.generate(prompts[:1], GREEDY)[0].num_cached_tokens == 0


def test_memory_follows_the_tokens_in_use(folder):
    llm, random = LLM(folder), np.random.default_rng(0)
    for _ in range(30):
        llm.generate([random.integers(0, 200, 200)], SamplingParams(max_tokens=1))
    assert llm.loop.scheduler.pages.size * 32 <= pages.IDLE_TOKENS + 256


def cost(call):
    """The Python calls that it makes, which unlike time are the same on a busy machine."""
    counter = itertools.count()
    tracemalloc.start()
    sys.setprofile(lambda *_: next(counter))
    try:
        result = call()
    finally:
        sys.setprofile(None)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return result, next(counter), peak


def test_a_thousand_requests(folder):
    prompts, params = workload(1000, longest=16)
    few, many = (LLM(folder, max_num_seqs=16) for _ in range(2))
    _, calls, memory = cost(lambda: few.generate(prompts[:100], params[:100]))
    results, more_calls, more_memory = cost(lambda: many.generate(prompts, params))
    assert more_calls < 12 * calls
    assert more_memory < 10 * memory
    assert many.loop.scheduler.pages.size <= 16 + pages.IDLE_TOKENS // 32
    assert results == alone(few, prompts, params)


def test_streams_share_steps_and_may_be_dropped(folder):
    llm, (prompts, _) = LLM(folder), workload(3)
    expected = [result.token_ids for result in llm.generate(prompts, GREEDY)]
    dropped = llm.stream_tokens(prompts[2], SamplingParams(max_tokens=1000))
    next(dropped)
    del dropped
    pairs = zip(*(llm.stream_tokens(prompt, GREEDY) for prompt in prompts[:2]), strict=True)
    assert list(map(list, zip(*pairs, strict=True))) == expected[:2]
    llm.loop.scheduler.retire()
    assert not any(llm.loop.scheduler.pages.users)


def test_threads_share_a_model(folder):
    llm, (prompts, params) = LLM(folder), workload(8, longest=80)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        found = [result for [result] in pool.map(llm.generate, prompts, params)]
    assert found == alone(LLM(folder), prompts, params)


def test_two_threads_may_grow_the_rotary_table_at_once(monkeypatch):
    shared, expected, hstack = rotary.plain(100, 8), rotary.plain(100, 8).table(64), np.hstack

    def overtaken(arrays):
        monkeypatch.undo()
        shared.table(16)
        return hstack(arrays)

    monkeypatch.setattr(np, "hstack", overtaken)
    np.testing.assert_array_equal(shared.table(64), expected)


def test_pickling_is_refused_by_name(folder):
    with pytest.raises(TypeError, match="an LLM can't be pickled"):
        pickle.dumps(LLM(folder))


def test_ctrl_c_anywhere_harms_no_other_request(folder):
    options = {"block_size": 4, "kv_cache_memory_bytes": 32 * TOKEN_BYTES}
    llm, (prompts, params) = LLM(folder, **options), workload(3, longest=12)
    prompts, other = [TOKENS[:9], *prompts[1:]], SamplingParams(max_tokens=6, seed=5)
    expected = llm.generate(prompts, params), llm.generate([TOKENS[:8]], other)[0].token_ids
    files = ("scheduler.py", "pages.py", "request.py", "cache.py", "runner.py", "sampling.py")
    for fuse in itertools.count(0, 7):
        lines = itertools.count()

        def trace(frame, *_, fuse=fuse, lines=lines):
            if not frame.f_code.co_filename.endswith(files):
                return None
            if next(lines) == fuse:
                raise KeyboardInterrupt
            return trace

        llm.reset_prefix_cache()
        first = next(bystander := llm.stream_tokens(TOKENS[:8], other))
        sys.settrace(trace)
        try:
            llm.generate(prompts, params)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert (llm.generate(prompts, params), [first, *bystander]) == expected
    assert fuse > 500


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        ([], {}, "empty"),
        ("", {}, "empty"),
        ([1, -1], {}, "token -1"),
        ([1, 2.5], {}, "token 2.5"),
        (None, {}, "the prompt is None"),
        (b"Hi", {}, "the prompt is b'Hi'"),
        (bytearray(b"Hi"), {}, "the prompt is bytearray"),
        ({1, 2}, {}, "the prompt is {1, 2}"),
        ({1: 2}, {}, "the prompt is {1: 2}"),
        ([1] * 85, {}, "too long.*context of 100"),
        ([1] * 100, {"max_tokens": None}, "too long"),
        ([1] * 60, {}, "64 that kv_cache_memory_bytes"),
        ([1], {"logit_bias": {200: 1}}, "logit_bias has token 200"),
        ([1], {"stop_token_ids": [200]}, "stop_token_ids has token 200"),
        ([1], {"stop": "."}, "tokenizer"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_refused_by_name(folder, prompt, options, message):
    llm = LLM(folder, max_model_len=100, kv_cache_memory_bytes=64 * TOKEN_BYTES)
    expected = llm.generate([TOKENS], GREEDY)
    with pytest.raises(ValueError, match=f"^request 1: .*{message}"):
        llm.generate([TOKENS, prompt], [GREEDY, SamplingParams(**options)])
    assert llm.generate([TOKENS], GREEDY) == expected


@pytest.mark.parametrize("prompt", [bytearray(b"Hi"), {1, 2}, {"prompt": "Hi"}], ids=str)
def test_what_only_iterates_as_a_prompt_does_is_refused_outside_a_list_too(folder, prompt):
    with pytest.raises(ValueError, match=r"^request 0: the prompt is"):
        LLM(folder).generate(prompt)


def test_narrow_numpy_integers_count_as_pythons_do(folder):
    names = "max_num_batched_tokens", "max_num_seqs", "block_size"
    sizes = {"max_model_len": np.int16(32767), "kv_cache_memory_bytes": np.int32(2**31 - 1)}
    llm = LLM(folder, **sizes, **dict.fromkeys(names, np.int8(100)))
    found = llm.generate(TOKENS * 9, dataclasses.replace(GREEDY, max_tokens=np.int8(12)))
    assert found == LLM(folder).generate(TOKENS * 9, GREEDY)


def test_a_request_that_fails_midway_harms_no_other(folder):
    llm = LLM(folder)
    [expected] = llm.generate(TOKENS, GREEDY)
    first = next(bystander := llm.stream_tokens(TOKENS, GREEDY))
    with pytest.raises(ValueError, match="logit_bias bans all"):
        llm.generate(TOKENS, SamplingParams(logit_bias=dict.fromkeys(range(200), -np.inf)))
    assert [first, *bystander] == expected.token_ids


def test_no_max_tokens_fills_the_context(folder):
    [result] = LLM(folder, max_model_len=50).generate(TOKENS, SamplingParams(max_tokens=None))
    assert (len(TOKENS + result.token_ids), result.finish_reason) == (50, "length")


@pytest.mark.parametrize(
    "options",
    [
        {"kv_cache_dtype": "int4"},
        {"max_model_len": 2**20 + 1},
        {"max_model_len": 0},
        {"max_num_batched_tokens": 0},
        {"max_num_seqs": 1.5},
        {"block_size": 0},
        {"kv_cache_memory_bytes": 0},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(folder, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} is"):
        LLM(folder, **options)
