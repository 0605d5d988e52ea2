"""The engine on a GPU or its stand-in, against transformers and, if it is built, the CPU's."""

# ruff: noqa: E402
import pytest

# A machine that tests its GPU may lack them.
for package in ("gguf", "jinja2", "transformers"):
    pytest.importorskip(package)

import numpy as np
from harness import devices, language_models, packs
from harness.engine_device import StandInDevice
from harness.language_models import TOKENS, Type, exact_logits, random_model, stock_tokens
from infini import ops
from infini.ops.llm import LLM, SamplingParams

pytestmark = pytest.mark.needs("accelerator")
pytest_generate_tests = packs.on_accelerators

SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "vocab_size": 50}
SETTINGS = {
    "llama": SIZES,
    "gpt2": {"n_embd": 24, "n_layer": 1, "n_positions": 40, "vocab_size": 50},
    "gemma2": SIZES | {"head_dim": 8, "sliding_window": 4, "attn_implementation": "eager"},
    "qwen3_moe": SIZES
    | {"moe_intermediate_size": 32, "num_experts": 4, "num_experts_per_tok": 2}
    | {"head_dim": 8, "norm_topk_prob": True},
}
PROMPTS = [TOKENS[:6], TOKENS[:4] + TOKENS[20:23], TOKENS[9:10]]
HAS_CPU = any(platform == "cpu" for _, platform, _, _ in ops.providers())


@pytest.fixture
def device(target):
    if not target.device.offers("standin"):
        yield devices.torch_name(target.device.platform)
        return
    standin = StandInDevice(target.device)
    yield standin
    standin.close()


def saved(kind, folder):
    model = random_model(kind, **SETTINGS[kind])
    model.save_pretrained(folder)
    return model


def greedy(llm, counts):
    params = [SamplingParams(max_tokens=count, temperature=0) for count in counts]
    return llm.generate(PROMPTS[: len(counts)], params)


@pytest.mark.parametrize("kind", SETTINGS)
def test_tokens_and_their_logs(device, kind, tmp_path):
    """Three streams fill a graph of four, and then end one by one."""
    model, counts = saved(kind, tmp_path), [7, 5, 3]
    results = greedy(LLM(tmp_path, block_size=4, device=device), counts)
    for prompt, count, result in zip(PROMPTS, counts, results, strict=True):
        assert result.token_ids == stock_tokens(model, prompt, count)
        logits = exact_logits(model, prompt + result.token_ids)[len(prompt) - 1 : -1]
        logs = logits - np.log(np.exp(logits.astype(float)).sum(1, keepdims=True))
        np.testing.assert_allclose(result.logprobs, logs[range(count), result.token_ids], atol=1e-4)


@pytest.mark.needs("standin")
def test_decoding_is_replayed_until_the_pages_outgrow_the_graph(device, tmp_path):
    model = saved("llama", tmp_path)
    llm = LLM(tmp_path, block_size=1, device=device)
    llm.loop.runner.resize(64)
    expected = stock_tokens(model, PROMPTS[0], 13)
    assert greedy(llm, [13])[0].token_ids == expected
    assert (device.captures, device.replays) == (2, 10)
    llm.reset_prefix_cache()
    assert greedy(llm, [3])[0].token_ids == expected[:3]
    assert (device.captures, device.replays) == (2, 12)


def test_chunks_preemption_and_a_cache_that_grows(device, tmp_path):
    model = saved("llama", tmp_path)
    page_bytes = 2 * 2 * 2 * 2 * 8 * 4
    options = {"block_size": 2, "kv_cache_memory_bytes": 8 * page_bytes}
    llm = LLM(tmp_path, max_num_batched_tokens=4, device=device, **options)
    found = [result.token_ids for result in greedy(llm, [7] * 3)]
    assert found == [stock_tokens(model, prompt, 7) for prompt in PROMPTS]
    assert llm.loop.scheduler.preemptions > 0


@pytest.mark.parametrize("kind", ["llama", "qwen3_moe"])
def test_a_quantised_file(device, kind, tmp_path):
    model = random_model(kind, **SETTINGS[kind])
    contents = language_models.as_gguf(
        model, lambda name: Type.Q8_0 if "attn" in name else Type.Q4_0
    )
    path = language_models.write_gguf(tmp_path / "model.gguf", *contents)
    expected = exact_logits(model, PROMPTS[1])
    exact = LLM(path, activations="float", device=device)
    language_models.assert_same_logits(exact.logits(PROMPTS[1]), expected)
    assert greedy(exact, [4])[0].token_ids == stock_tokens(model, PROMPTS[0], 4)
    for options in ({}, {"dtype": "bfloat16"}):
        logits = LLM(path, device=device, **options).logits(PROMPTS[1])
        assert 1e-4 < language_models.relative_error(logits, expected) < 0.1


def test_halves_compute_in_their_own_dtype(device, tmp_path):
    import torch

    model = random_model("llama", **SIZES).to(torch.bfloat16)
    model.save_pretrained(tmp_path)
    llm, expected = LLM(tmp_path, device=device), exact_logits(model.float(), PROMPTS[0])
    assert (llm.model.dtype.name, llm.kv_cache_dtype) == ("bfloat16", "bfloat16")
    assert language_models.relative_error(llm.logits(PROMPTS[0]), expected) < 0.03
    assert greedy(llm, [3])[0].token_ids[0] == expected[-1].argmax()


def test_a_failed_draw_is_an_error(device, tmp_path):
    saved("llama", tmp_path)
    params = SamplingParams(logit_bias=dict.fromkeys(range(50), -np.inf))
    with pytest.raises(ValueError, match="no token can be drawn"):
        LLM(tmp_path, device=device).generate([PROMPTS[2]], params)
    ops.check_device_errors()


if HAS_CPU:

    @pytest.mark.parametrize(
        "options", [{}, {"quantization": "q8_0"}, {"kv_cache_dtype": "fp8"}], ids=str
    )
    def test_sampling_gives_the_tokens_of_the_cpu(device, options, tmp_path):
        saved("llama", tmp_path)
        ways = [
            {"top_k": 20, "repetition_penalty": 1.3},
            {"top_p": 0.8, "temperature": 1.5, "frequency_penalty": 0.5},
            {"min_p": 0.1, "logit_bias": {7: 2.0}},
        ]
        params = [SamplingParams(max_tokens=5, seed=seed, **way) for seed, way in enumerate(ways)]
        found, expected = (
            [
                each.token_ids
                for each in LLM(tmp_path, device=on, **options).generate(PROMPTS, params)
            ]
            for on in (device, "cpu")
        )
        assert found == expected
