"""infini.ops.llm does what transformers does with a folder, or refuses by name."""

import dataclasses
import json
import shutil
import sys

import numpy as np
import pytest
import safetensors.numpy
from harness import marks, programs
from harness.language_models import (
    TOKENS,
    assert_not_loaded,
    assert_same_logits,
    edit_json,
    exact_logits,
    random_model,
    stock_model,
    stock_tokens,
)
from infini.ops.llm import LLM, SamplingParams

pytestmark = marks.LANGUAGE_MODEL

LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
GREEDY = SamplingParams(max_tokens=12, temperature=0)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    random_model().save_pretrained(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit_weights(folder, without=(), **tensors):
    path = folder / "model.safetensors"
    edited = safetensors.numpy.load_file(path) | tensors
    kept = {name: edited[name] for name in edited if name not in without}
    safetensors.numpy.save_file(kept, path, {"format": "pt"})


def assert_agrees(folder, **options):
    assert_same_logits(LLM(folder, **options).logits(TOKENS), exact_logits(stock_model(folder)))


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"])
def test_logits_and_greedy_text_of_real_models(name):
    import torch
    import transformers

    text = "The three most important things to know about matrices are"
    llm, stock = LLM(name), stock_model(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompt = tokenizer.encode(text)
    new = stock_tokens(stock, prompt, 32)
    pieces = llm.stream(text, SamplingParams(max_tokens=32, temperature=0))
    assert "".join(pieces) == tokenizer.decode(new, skip_special_tokens=True)

    ours, theirs = map(torch.tensor, (llm.logits(prompt + new), exact_logits(stock, prompt + new)))
    # GPT-2's logits share an offset of over 100, which float32 carries to about 1e-5 of itself.
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-3)
    torch.testing.assert_close(ours.log_softmax(-1), theirs.log_softmax(-1), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {"attention_bias": True, "head_dim": 20}),
        ("llama", {"mlp_bias": True, "tie_word_embeddings": True}),
        ("gpt2", {}),
        ("gpt2", {"scale_attn_weights": False, "activation_function": "relu"}),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "activation_function": "gelu"}),
        ("gpt2", {"n_inner": 40, "tie_word_embeddings": False}),
    ],
    ids=str,
)
def test_architectures(tmp_path, kind, settings):
    model = random_model(kind, **settings)
    model.save_pretrained(tmp_path, max_shard_size="50KB")
    llm = LLM(tmp_path)
    # Longer than one pass takes.
    tokens = np.random.default_rng(0).integers(0, 200, 530).tolist()
    assert_same_logits(llm.logits(tokens), exact_logits(model, tokens))
    params = SamplingParams(max_tokens=8, temperature=0)
    assert list(llm.stream_tokens(tokens, params)) == stock_tokens(model, tokens, 8)


@pytest.mark.parametrize(
    "values",
    [
        {"without": ["rms_norm_eps", "rope_parameters", "max_position_embeddings", "hidden_act"]},
        {"without": ["head_dim", "tie_word_embeddings", "attention_bias", "mlp_bias"]},
        {"without": ["rope_parameters"], "rope_theta": 50, "rope_scaling": None, "head_dim": None},
        {"rope_theta": 50},
        {"rope_theta": 50, "rope_scaling": {"type": "linear", "factor": 3.0}},
        {"rope_parameters": {**LLAMA3, "original_max_position_embeddings": 32}},
        {"rope_parameters": LLAMA3, "original_max_position_embeddings": 32},
        {"rope_parameters": LLAMA3, "max_position_embeddings": 64},
        {"tie_word_embeddings": True},
    ],
    ids=str,
)
def test_edited_configs(folder, values):
    edit_json(folder / "config.json", **values)
    assert_agrees(folder)


def test_gpt2_sizes_under_their_common_names(tmp_path):
    random_model("gpt2").save_pretrained(tmp_path)
    edit_json(tmp_path / "config.json", without=["n_embd"], hidden_size=48, num_attention_heads=4)
    assert_agrees(tmp_path)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("hidden_size", 48.0),
        ("hidden_size", "48"),
        ("hidden_size", None),
        ("num_hidden_layers", True),
        ("num_attention_heads", 0),
        ("num_attention_heads", 5),
        ("num_key_value_heads", 4),
        ("head_dim", 7),
        ("rms_norm_eps", "1e-6"),
        ("tie_word_embeddings", "false"),
        ("model_type", "falcon"),
        ("model_type", ["llama"]),
        ("hidden_act", "relu2"),
        ("quantization_config", {"quant_method": "bitsandbytes"}),
        ("sliding_window", 4),
        ("layer_types", ["sliding_attention"] * 2),
        ("is_causal", False),
        ("rope_scaling", "linear"),
        ("rope_scaling", {"rope_type": "dynamic", "factor": 2.0}),
        ("rope_scaling", {"rope_type": "linear"}),
        ("rope_parameters", {"rope_theta": 0}),
        ("transformers_weights", "other.safetensors"),
    ],
    ids=str,
)
def test_a_config_that_cannot_be_followed(folder, key, value):
    edit_json(folder / "config.json", **{key: value})
    assert_not_loaded(folder, "config.json", key)


@pytest.mark.parametrize("key", ["model_type", "intermediate_size", "num_hidden_layers"])
def test_a_missing_key_with_no_default_that_fits(folder, key):
    edit_json(folder / "config.json", without=[key])
    assert_not_loaded(folder, "config.json", key)


@pytest.mark.parametrize("name", ["config.json", "generation_config.json", "tokenizer.json"])
@pytest.mark.parametrize("text", ['{"a": 1,}', '{"a": 1 // A comment\n}', "", "[]"])
def test_a_file_that_is_no_json_object(folder, name, text):
    (folder / name).write_text(text)
    assert_not_loaded(folder, name)


def test_a_config_saved_with_a_byte_order_mark(original, folder):
    (folder / "config.json").write_text((original / "config.json").read_text(), "utf-8-sig")
    assert np.array_equal(LLM(folder).logits(TOKENS), LLM(original).logits(TOKENS))


@pytest.mark.parametrize(
    ("name", "tensor", "word"),
    [
        ("model.layers.0.self_attn.q_norm.weight", np.ones(8, np.float32), "no place"),
        ("model.layers.0.self_attn.q_proj.bias", np.ones(48, np.float32), "no place"),
        ("model.layers.2.input_layernorm.weight", np.ones(48, np.float32), "no place"),
        ("model.layers.1.mlp.up_proj.weight", np.ones((80, 48), np.int8), "i8"),
        ("model.layers.1.mlp.up_proj.weight", np.ones((48, 80), np.float32), "[80, 48]"),
        ("norm.weight", np.ones(48, np.float32), "both"),
    ],
)
def test_a_tensor_that_does_not_belong(folder, name, tensor, word):
    edit_weights(folder, **{name: tensor})
    assert_not_loaded(folder, name, word)


@pytest.mark.parametrize("name", ["lm_head.weight", "model.embed_tokens.weight"])
def test_a_table_may_be_missing_only_if_it_is_tied(folder, name):
    edit_weights(folder, without=[name])
    assert_not_loaded(folder, name.removeprefix("model."), "missing")
    edit_json(folder / "config.json", tie_word_embeddings=True)
    assert_agrees(folder)


def test_a_tied_table_that_was_saved_twice_is_held_once(folder):
    table = safetensors.numpy.load_file(folder / "model.safetensors")["lm_head.weight"]
    edit_weights(folder, **{"model.embed_tokens.weight": table})
    edit_json(folder / "config.json", tie_word_embeddings=True)
    model = LLM(folder).model
    assert model.head is model.embedding


def test_saved_buffers_are_passed_over(folder):
    edit_weights(folder, **{"model.layers.0.self_attn.rotary_emb.inv_freq": np.ones(4, np.float32)})
    assert_agrees(folder)


def test_a_second_set_of_weights(folder, tmp_path):
    random_model(spread=0.2).save_pretrained(tmp_path / "other", max_shard_size="50KB")
    shutil.copytree(tmp_path / "other", folder, dirs_exist_ok=True)
    assert_agrees(folder)
    (folder / "model.safetensors").rename(folder / "model.old.safetensors")
    assert_agrees(folder)

    index = folder / "model.safetensors.index.json"
    files = json.loads(index.read_bytes())["weight_map"]
    (folder / files["lm_head.weight"]).unlink()
    assert_not_loaded(folder, files["lm_head.weight"])
    index.unlink()
    assert_not_loaded(folder, index.name)


@pytest.mark.parametrize("at_a_terminal", [False, True])
def test_progress_shows_only_at_a_terminal(original, capsys, monkeypatch, at_a_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: at_a_terminal)
    LLM(original)
    out, err = capsys.readouterr()
    assert out == ""
    assert "Loading" in err if at_a_terminal else err == ""


def test_a_truncated_file(folder):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    assert_not_loaded(folder, "model.safetensors", "truncated")


def test_an_adapter(folder):
    (folder / "adapter_config.json").write_text("{}")
    assert_not_loaded(folder, "adapter_config.json")


def test_a_path_that_is_not_there(tmp_path):
    assert_not_loaded(tmp_path / "absent", "absent is not a folder")


@pytest.mark.parametrize("named_in", ["generation_config.json", "config.json"])
@pytest.mark.parametrize("has_generation_config", [True, False])
def test_end_tokens(folder, named_in, has_generation_config):
    unstopped = list(LLM(folder).stream_tokens(TOKENS, GREEDY))
    edit_json(folder / named_in, eos_token_id=[199, unstopped[4]])
    if not has_generation_config:
        (folder / "generation_config.json").unlink()
    expected = stock_tokens(stock_model(folder), TOKENS, 12)
    found = list(LLM(folder).stream_tokens(TOKENS, GREEDY))
    assert found == (expected if len(expected) == 12 else expected[:-1])


@pytest.mark.parametrize(
    ("key", "value"), [("repetition_penalty", 0), ("suppress_tokens", [5]), ("eos_token_id", "2")]
)
def test_a_generation_config_that_cannot_be_followed(folder, key, value):
    edit_json(folder / "generation_config.json", **{key: value})
    assert_not_loaded(folder, "generation_config.json", key)


def test_a_folders_own_way_to_sample(original, folder):
    suggested = {"temperature": 0.5, "top_k": 7, "top_p": 0.9, "repetition_penalty": 3.0}
    edit_json(folder / "generation_config.json", do_sample=True, **suggested)
    llm = LLM(folder)
    assert llm.get_default_sampling_params() == SamplingParams(**suggested)
    penalised = stock_tokens(stock_model(folder), TOKENS, 12)
    assert list(llm.stream_tokens(TOKENS, GREEDY)) == penalised
    plain = list(llm.stream_tokens(TOKENS, dataclasses.replace(GREEDY, repetition_penalty=1)))
    assert plain == stock_tokens(stock_model(original), TOKENS, 12) != penalised

    edit_json(folder / "generation_config.json", do_sample=False)
    assert LLM(folder).generate([TOKENS])[0].token_ids[:12] == penalised


def test_a_download_is_silent_without_a_terminal(tmp_path):
    program = """
from infini.ops.llm import folder
folder.download("openai-community/gpt2", ["config.json"])
"""
    assert "%|" not in programs.run_python(program, HF_HUB_CACHE=tmp_path).stderr
    assert list(tmp_path.rglob("config.json"))


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ([], "empty"),
        ([200], "token 200"),
        ([1] * 2040, "context of 2048"),
        ("Hi", "tokenizer.json"),
    ],
    ids=["empty", "out of range", "long", "text"],
)
def test_a_bad_prompt_is_refused_at_once(original, prompt, message):
    with pytest.raises(ValueError, match=message):
        LLM(original).stream_tokens(prompt)


def test_a_seed_repeats_its_text(original):
    llm = LLM(original)
    first, again, other = (
        list(llm.stream_tokens(TOKENS, SamplingParams(seed=seed, ignore_eos=True)))
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_nan_in_a_weight_gives_no_text(folder):
    edit_weights(folder, **{"model.norm.weight": np.full(48, np.nan, np.float32)})
    with pytest.raises(ValueError, match="NaN"):
        list(LLM(folder).stream_tokens(TOKENS))
