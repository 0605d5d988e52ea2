"""GGUF files that the `gguf` package writes, against transformers on the values that they hold."""

import struct

import numpy as np
import pytest
from harness import marks
from harness.language_models import (
    TOKENS,
    Type,
    as_gguf,
    assert_not_loaded,
    assert_same_logits,
    exact_logits,
    random_model,
    relative_error,
    write_gguf,
)
from infini.ops.llm import LLM, SamplingParams

pytestmark = marks.LANGUAGE_MODEL

WIDE = {"hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4, "spread": 0.05}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


@pytest.fixture(scope="module")
def contents():
    return as_gguf(random_model(**WIDE), lambda _: Type.Q8_0)


@pytest.mark.parametrize("tied", [False, True])
def test_a_mix_of_quantised_types(path, tied):
    def type_of(name):
        types = {"1.attn_v": Type.Q6_K, "0.attn_k": Type.Q8_0, "1.ffn_up": Type.Q5_0}
        types |= {"0.ffn_down": Type.Q4_0, "1.attn_output": Type.F16, "token_embd": Type.Q6_K}
        return next((kind for part, kind in types.items() if part in name), Type.Q4_K)

    stock = random_model(tie_word_embeddings=tied, attention_bias=True, mlp_bias=True, **WIDE)
    write_gguf(path, *as_gguf(stock, type_of))
    llm, expected = LLM(path, activations="float"), exact_logits(stock)
    assert_same_logits(llm.logits(TOKENS), expected)
    assert [len(layer.qkv) for layer in llm.model.layers] == [3, 2]
    assert (llm.model.head is llm.model.embedding) == tied

    llm = LLM(path)
    assert 1e-3 < relative_error(llm.logits(TOKENS), expected) < 0.05
    new = list(llm.stream_tokens(TOKENS, SamplingParams(max_tokens=6, temperature=0)))
    assert new == llm.logits(TOKENS + new[:-1])[-6:].argmax(-1).tolist()


@pytest.mark.parametrize(
    ("kind", "dtype"), [(Type.F32, "float32"), (Type.F16, "float16"), (Type.BF16, "bfloat16")]
)
def test_float_tensors_keep_their_type(path, kind, dtype):
    stock = random_model()
    llm = LLM(write_gguf(path, *as_gguf(stock, lambda _: kind)))
    assert_same_logits(llm.logits(TOKENS), exact_logits(stock))
    assert {matrix.dtype for matrix in llm.model.matrices()} == {dtype}


def test_linear_rotary_scaling_and_a_head_size_of_its_own(path):
    rope = {"rope_type": "linear", "rope_theta": 500.0, "factor": 4.0}
    stock = random_model(rope_parameters=rope, head_dim=20)
    metadata, tensors = as_gguf(stock)
    metadata |= {"llama.rope.scaling.type": "linear", "llama.rope.scaling.factor": 4.0}
    metadata |= {"llama.attention.key_length": 20, "llama.attention.value_length": 20}
    assert_same_logits(LLM(write_gguf(path, metadata, tensors)).logits(TOKENS), exact_logits(stock))


def test_llama_3_rotary_scaling(path):
    rope = {"rope_type": "llama3", "rope_theta": 500.0, "original_max_position_embeddings": 32}
    rope |= {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    stock = random_model(rope_parameters=rope)
    metadata, tensors = as_gguf(stock)
    unscaled = 500 ** -np.float32([0, 0.25, 0.5, 0.75])
    tensors["rope_freqs.weight"] = unscaled / stock.model.rotary_emb.inv_freq.numpy()
    assert_same_logits(LLM(write_gguf(path, metadata, tensors)).logits(TOKENS), exact_logits(stock))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("general.architecture", "falcon"),
        ("llama.rope.scaling.type", "longrope"),
        ("llama.rope.scaling.attn_factor", 2.0),
        ("llama.rope.dimension_count", 32),
        ("llama.attention.max_alibi_bias", 16),
        ("llama.attention.head_count_kv", [2, 4]),
        ("llama.expert_shared_count", 8),
        ("split.count", 2),
        ("tokenizer.ggml.model", "bert"),
    ],
    ids=str,
)
def test_metadata_that_cannot_be_followed(path, contents, key, value):
    metadata, tensors = contents
    assert_not_loaded(write_gguf(path, metadata | {key: value}, tensors), key, str(value))


@pytest.mark.parametrize(
    ("name", "tensor", "word"),
    [
        ("blk.0.attn_q_norm.weight", np.ones(64, np.float32), "no place"),
        ("rope_freqs.weight", np.ones(16, np.float32), "[32]"),
        ("blk.1.ffn_up.weight", (np.ones((512, 66), np.uint8), Type.IQ2_XXS), "iq2_xxs"),
        ("blk.1.ffn_up.weight", np.ones((512, 256), np.int8), "i8"),
        ("blk.1.ffn_up.weight", np.ones((512, 128), np.float32), "[512, 256]"),
        ("output_norm.weight", (np.ones(8 * 34, np.uint8), Type.Q8_0), "q8_0"),
    ],
)
def test_a_tensor_that_cannot_be_used(path, contents, name, tensor, word):
    metadata, tensors = contents
    assert_not_loaded(write_gguf(path, metadata, tensors | {name: tensor}), name, word)


@pytest.mark.parametrize(
    ("row", "kind", "word"),
    [
        (256, 999, "999"),
        (256, Type.F16, "needs 262144"),
        (256, Type.Q4_0, "needs 73728"),
        (250, Type.Q8_0, "250"),
    ],
)
def test_a_tensor_whose_header_is_wrong(path, contents, row, kind, word):
    def header(row, kind):
        return b"blk.0.ffn_up.weight" + struct.pack("<IQQI", 2, row, 512, kind)

    data = write_gguf(path, *contents).read_bytes()
    path.write_bytes(data.replace(header(256, Type.Q8_0), header(row, kind)))
    assert_not_loaded(path, "blk.0.ffn_up.weight", word)


def test_a_file_cut_anywhere(path, contents):
    metadata, tensors = contents
    data = write_gguf(path, metadata | {"general.tags": ["one", "two"]}, tensors).read_bytes()
    for size in (*range(1, 700, 3), len(data) // 2, len(data) - 1):
        path.write_bytes(data[:size])
        assert_not_loaded(path, "truncated")


def test_files_of_other_kinds(path):
    assert_not_loaded(path, "No such file")
    for data in (b"", b"version https://git-lfs.github.com/spec/v1"):
        path.write_bytes(data)
        assert_not_loaded(path, "GGUF")


def test_a_quantised_file_is_not_quantised_again(path, contents):
    assert_not_loaded(write_gguf(path, *contents), "is quantised", quantization="q4_0")


def test_a_files_own_way_to_sample(path, contents):
    suggested = {"general.sampling.temp": 0.5, "general.sampling.penalty_repeat": 1.25}
    llm = LLM(write_gguf(path, contents[0] | suggested, contents[1]))
    expected = SamplingParams(temperature=0.5, repetition_penalty=1.25)
    assert llm.get_default_sampling_params() == expected
