"""Each architecture against transformers, on tiny random models in a folder and in a GGUF file."""

import json

import numpy as np
import pytest
from harness import marks
from harness.language_models import (
    LLAMA,
    TOKENS,
    Type,
    as_gguf,
    assert_same_logits,
    edit_json,
    exact_logits,
    random_model,
    relative_error,
    stock_model,
    stock_tokens,
    write_gguf,
)
from infini.ops.llm import LLM, SamplingParams

pytestmark = marks.LANGUAGE_MODEL

FULL, SLIDING = "full_attention", "sliding_attention"
YARN = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 4.0}
YARN |= {"original_max_position_embeddings": 64}
LINEAR = {"rope_type": "linear", "factor": 8.0}
LONG = {"rope_type": "longrope", "short_factor": [1.0, 1.5, 2.0, 3.0], "long_factor": [9.0] * 4}
GEMMA = {"head_dim": 16, "query_pre_attn_scalar": 16, "sliding_window": 9}
CAPS = {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 5.0}
QWEN_WINDOW = {"use_sliding_window": True, "sliding_window": 9}
EXPERTS = {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 32}
GEMMA3_ROPES = {FULL: LINEAR | {"rope_theta": 900.0}, SLIDING: {"rope_theta": 50.0}}

IN_BOTH_FORMATS = [
    ("llama", {"rope_parameters": YARN | {"attention_factor": 1.3, "beta_fast": 4.0}}),
    ("mistral", {"sliding_window": 9}),
    ("qwen2", {"rope_parameters": YARN, "tie_word_embeddings": True}),
    ("qwen3", {"head_dim": 20}),
    ("gemma2", GEMMA | CAPS),
    ("gemma3_text", GEMMA | {"num_hidden_layers": 7, "rope_parameters": GEMMA3_ROPES}),
    ("phi3", {"sliding_window": 9, "partial_rotary_factor": 0.75}),
    ("mixtral", {"num_local_experts": 4}),
    ("qwen3_moe", EXPERTS | {"norm_topk_prob": True, "head_dim": 20}),
    ("gpt2", {}),
]
# What a GGUF file has no key for.
IN_FOLDERS = [
    ("llama", {"hidden_act": "gelu", "rope_parameters": YARN | {"mscale": 2, "mscale_all_dim": 1}}),
    ("qwen2", QWEN_WINDOW | {"max_window_layers": 1}),
    ("qwen3", QWEN_WINDOW | {"layer_types": [SLIDING, FULL], "attention_bias": True}),
    ("gemma2", GEMMA | {"query_pre_attn_scalar": 5, "final_logit_softcapping": None}),
    ("gemma3_text", GEMMA | CAPS | {"layer_types": [FULL, SLIDING], "attention_bias": True}),
    ("phi3", {"rope_parameters": LONG, "original_max_position_embeddings": 64}),
    ("mixtral", {"sliding_window": 9, "num_experts_per_tok": 1}),
    ("qwen3_moe", EXPERTS | QWEN_WINDOW | {"mlp_only_layers": [0]}),
    ("qwen3_moe", EXPERTS | {"decoder_sparse_step": 2, "hidden_act": "gelu_pytorch_tanh"}),
]


def cases(pairs):
    return pytest.mark.parametrize(("kind", "settings"), pairs, ids=[kind for kind, _ in pairs])


def assert_agrees(path, stock):
    llm = LLM(path)
    assert_same_logits(llm.logits(TOKENS), exact_logits(stock))
    params = SamplingParams(max_tokens=6, temperature=0, ignore_eos=True)
    assert list(llm.stream_tokens(TOKENS, params)) == stock_tokens(stock, TOKENS, 6)


@cases(IN_BOTH_FORMATS + IN_FOLDERS)
def test_a_folder(tmp_path, kind, settings):
    stock = random_model(kind, **settings)
    stock.save_pretrained(tmp_path)
    assert_agrees(tmp_path, stock)


@cases(IN_BOTH_FORMATS)
def test_a_gguf_file(tmp_path, kind, settings):
    stock = random_model(kind, **settings)
    assert_agrees(write_gguf(tmp_path / "model.gguf", *as_gguf(stock)), stock)


@pytest.mark.parametrize("kind", sorted({kind for kind, _ in IN_FOLDERS}))
def test_what_a_config_leaves_out(tmp_path, kind):
    sizes = LLAMA | {"moe_intermediate_size": 8, "num_experts": 9}
    random_model(kind, **sizes).save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(
        json.dumps(sizes | {"model_type": kind, "pad_token_id": 0})
    )
    llm, stock = LLM(tmp_path), stock_model(tmp_path)
    assert_same_logits(llm.logits(TOKENS), exact_logits(stock))
    assert llm.model.architecture.context == stock.config.max_position_embeddings
    window = getattr(stock.config, "sliding_window", None)
    assert llm.model.architecture.attention(0).window == window


def test_gemma_3_under_its_first_keys(tmp_path):
    random_model("gemma3_text", **GEMMA).save_pretrained(tmp_path)
    first = {"rope_theta": 900, "rope_local_base_freq": 50, "rope_scaling": LINEAR}
    without = ["layer_types", "rope_parameters", "_sliding_window_pattern"]
    edit_json(tmp_path / "config.json", without, sliding_window_pattern=2, **first)
    assert_agrees(tmp_path, stock_model(tmp_path))


def test_the_language_model_of_a_gemma_3_that_sees(tmp_path):
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    vision |= {"num_hidden_layers": 1, "image_size": 32}
    stock = random_model("gemma3", text_config=LLAMA | GEMMA, vision_config=vision)
    stock.save_pretrained(tmp_path)
    assert_same_logits(LLM(tmp_path).logits(TOKENS), exact_logits(stock))


@pytest.mark.parametrize(("kind", "layers"), [("gemma2", 46), ("gemma3_text", 62)])
def test_the_largest_gemmas_scale_scores_by_their_width(tmp_path, kind, layers):
    settings = GEMMA | {"query_pre_attn_scalar": 48 // 6, "num_hidden_layers": layers}
    stock = random_model(kind, spread=0.1, **settings)
    llm = LLM(write_gguf(tmp_path / "model.gguf", *as_gguf(stock)))
    assert_same_logits(llm.logits(TOKENS), exact_logits(stock))


def test_longrope_is_followed_for_its_first_context(tmp_path):
    sizes = {"original_max_position_embeddings": 64, "max_position_embeddings": 256}
    stock = random_model("phi3", rope_parameters=LONG, **sizes)
    stock.save_pretrained(tmp_path)
    metadata, tensors = as_gguf(stock)
    metadata["phi3.rope.scaling.original_context_length"] = 64
    metadata["phi3.rope.scaling.attn_factor"] = stock.model.rotary_emb.attention_scaling
    for name in ("short", "long"):
        tensors[f"rope_factors_{name}.weight"] = np.float32(LONG[f"{name}_factor"])
    for path in (tmp_path, write_gguf(tmp_path / "model.gguf", metadata, tensors)):
        llm, tokens = LLM(path), list(range(64))
        assert_same_logits(llm.logits(tokens), exact_logits(stock, tokens))
        with pytest.raises(ValueError, match="64"):
            llm.logits([*tokens, 1])


def test_quantised_stacks_of_experts(tmp_path):
    sizes = {"hidden_size": 256, "num_attention_heads": 4, "moe_intermediate_size": 256}
    stock = random_model("qwen3_moe", 0.05, norm_topk_prob=True, **EXPERTS | sizes)
    metadata, tensors = as_gguf(stock, lambda name: Type.Q6_K if "down" in name else Type.Q4_K)
    path = write_gguf(tmp_path / "model.gguf", metadata, tensors)
    assert_same_logits(LLM(path, activations="float").logits(TOKENS), exact_logits(stock))

    tensors["blk.1.ffn_up_exps.weight"] = tensors["blk.1.ffn_down_exps.weight"]
    with pytest.raises(ValueError, match=r"ffn_gate_exps.* and blk\.1\.ffn_up_exps"):
        LLM(write_gguf(path, metadata, tensors))


@cases([("gemma3_text", GEMMA), ("mixtral", {"num_local_experts": 2})])
@pytest.mark.parametrize("options", [{"dtype": "float16"}, {"quantization": "q8_0"}], ids=str)
def test_lower_precision(tmp_path, kind, settings, options):
    sizes = {"hidden_size": 96, "intermediate_size": 64}
    stock = random_model(kind, 0.1, **settings, **sizes)
    stock.save_pretrained(tmp_path)
    error = relative_error(LLM(tmp_path, **options).logits(TOKENS), exact_logits(stock))
    assert 1e-4 < error < (0.005 if "dtype" in options else 0.05)


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [
        ("gemma2", "use_bidirectional_attention", True),
        ("gemma2", "layer_types", [FULL]),
        ("gemma3_text", "rope_parameters", LINEAR),
        ("mistral", "layer_types", [FULL, SLIDING]),
        ("mistral", "sliding_window", 0),
        ("mixtral", "num_experts_per_tok", 9),
        ("phi3", "partial_rotary_factor", 0.4),
        ("phi3", "rope_scaling", LINEAR),
        ("phi3", "rope_scaling", LONG | {"short_factor": [1.0]}),
        ("qwen2", "partial_rotary_factor", 0.5),
        ("qwen2", "rope_scaling", YARN | {"truncate": False}),
        ("qwen3", "layer_types", [FULL, "linear_attention"]),
        ("qwen3", "layer_types", [FULL, SLIDING]),
    ],
    ids=str,
)
def test_a_config_that_cannot_be_followed(tmp_path, kind, key, value):
    (tmp_path / "config.json").write_text(json.dumps(LLAMA | {"model_type": kind, key: value}))
    with pytest.raises(ValueError, match=rf"config\.json: {key}"):
        LLM(tmp_path)
