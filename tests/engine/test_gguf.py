"""GGUF files that the `gguf` package writes, against transformers on the values that they hold."""

import json
import struct

import gguf
import numpy as np
import pytest
import tokenizers
from harness import programs
from harness.language_models import (
    TEXT,
    TOKENS,
    Type,
    as_gguf,
    assert_not_loaded,
    assert_same_logits,
    exact_logits,
    peak_memory_of_loading,
    random_model,
    relative_error,
    write_gguf,
)
from infini.ops.llm import LLM, SamplingParams
from infini.ops.llm.detokenizer import Detokenizer

pytestmark = [pytest.mark.needs("cpu"), pytest.mark.needs("native"), pytest.mark.big]

WIDE = {"hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4, "spread": 0.05}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


@pytest.fixture(scope="module")
def contents():
    return as_gguf(random_model(**WIDE), lambda _: Type.Q8_0)


def assert_no_prompt_is_repeated(tokenizer):
    """Wherever it is cut: also after U+FFFD, and within a character."""
    whole = "a \ufffd b 🦙🦕🦖 end"
    tokens = tokenizer.encode(whole).ids
    for cut in range(1, len(tokens)):
        detokenizer = Detokenizer(tokenizer, tokens[:cut], stop=())
        assert not any(map(detokenizer.append, tokens[cut:]))
        beginnings = (tokenizer.decode(tokens[:end]) for end in range(cut + 1))
        given = max(filter(whole.startswith, beginnings), key=len)
        assert detokenizer.text.lstrip() == whole.removeprefix(given).lstrip()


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


def byte_level_metadata(tokenizer, name):
    model = json.loads(tokenizer.to_str())["model"]
    tokens = [tokenizer.id_to_token(index) for index in range(tokenizer.get_vocab_size())]
    added = tokenizer.get_added_tokens_decoder()
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": name,
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [3 if index in added else 1 for index in range(len(tokens))],
        "tokenizer.ggml.merges": [" ".join(pair) for pair in model["merges"]],
    }


@pytest.mark.parametrize(
    ("model", "name"),
    [("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm"), ("openai-community/gpt2", "gpt-2")],
)
def test_real_byte_level_tokenizers(path, contents, model, name):
    original = tokenizers.Tokenizer.from_pretrained(model)
    metadata, tensors = contents
    metadata = metadata | byte_level_metadata(original, name) | {"tokenizer.ggml.eot_token_id": 9}
    llm = LLM(write_gguf(path, metadata, tensors))
    for text in (TEXT, f"<|im_start|>{TEXT}<|endoftext|> ", programs.ROOT / "README.md"):
        text = text if isinstance(text, str) else text.read_text()
        ids = original.encode(text).ids
        assert llm.tokenizer.encode(text).ids == ids
        assert llm.tokenizer.decode(ids) == original.decode(ids)
    assert {9, original.token_to_id("<|endoftext|>")} <= llm.end_tokens
    assert_no_prompt_is_repeated(llm.tokenizer)

    metadata["tokenizer.ggml.pre"] = "falcon"
    assert_not_loaded(write_gguf(path, metadata, tensors), "tokenizer.ggml.pre", "falcon")


def test_llama_3_takes_digits_in_threes_and_whole_words_without_merges(path, contents):
    tokens = ["<|begin_of_text|>", *"12345Ġab", "12", "123", "45", "1234", "Ġab"]
    metadata = {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "llama-bpe",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.merges": ["1 2", "12 3", "123 4", "4 5"],
        "tokenizer.ggml.bos_token_id": 0,
    }
    llm = LLM(write_gguf(path, contents[0] | metadata, contents[1]))
    ids = llm.tokenizer.encode("12345 ab").ids
    assert [tokens[index] for index in ids] == ["<|begin_of_text|>", "123", "45", "Ġab"]


def test_qwen_takes_digits_one_by_one_and_composes_accents(path, contents):
    tokens = [*"12Ã©", "12", "Ã©"]
    metadata = {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "qwen2",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.merges": ["1 2", "Ã ©"],
    }
    llm = LLM(write_gguf(path, contents[0] | metadata, contents[1]))
    assert llm.tokenizer.encode("12e\N{COMBINING ACUTE ACCENT}").tokens == ["1", "2", "Ã©"]


def test_phi_3s_marks_swallow_the_line_break_after_them(path):
    metadata, tensors = as_gguf(random_model("phi3"))
    metadata |= {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": ["<unk>", "<s>", "</s>", "<|user|>", "▁", "\n", "a"],
        "tokenizer.ggml.token_type": [2, 3, 3, 3, 1, 1, 1],
        "tokenizer.ggml.scores": [0.0] * 7,
    }
    llm = LLM(write_gguf(path, metadata, tensors))
    assert llm.tokenizer.encode("<|user|>\na\n").ids == [1, 3, 4, 6, 5]


def test_a_sentencepiece_tokenizer(path, contents, tmp_path):
    import sentencepiece

    manual = programs.ROOT / "docs/operators.md"
    sentencepiece.SentencePieceTrainer.train(
        input=manual,
        model_prefix=tmp_path / "pieces",
        model_type="bpe",
        vocab_size=800,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    original = sentencepiece.SentencePieceProcessor(str(tmp_path / "pieces.model"))
    ids = range(original.vocab_size())
    kinds = [gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256]
    metadata = {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": [original.id_to_piece(index) for index in ids],
        "tokenizer.ggml.scores": [original.get_score(index) for index in ids],
        "tokenizer.ggml.token_type": [*map(int, kinds), *[1] * (len(ids) - len(kinds))],
    }
    llm = LLM(write_gguf(path, contents[0] | metadata, contents[1]))
    for text in (TEXT, f" {TEXT} ", manual.read_text()):
        expected = original.encode(text, add_bos=True)
        assert llm.tokenizer.encode(text).ids == expected
        assert llm.tokenizer.decode(expected) == text
    assert llm.end_tokens == {original.eos_id()}
    assert_no_prompt_is_repeated(llm.tokenizer)

    stray = [original.piece_to_id(piece) for piece in ("<0xC3>", "<0xA9>", "<0x80>", "▁the")]
    detokenizer = Detokenizer(llm.tokenizer, stray[-1:], stop=())
    assert not any(map(detokenizer.append, stray))
    assert detokenizer.text == original.decode(stray)


def test_peak_memory_while_loading(path):
    width, layers, vocabulary = 2048, 14, 65536

    def matrix(rows):
        return np.zeros((rows, width // 32 * 34), np.uint8), Type.Q8_0

    norm, square = np.ones(width, np.float32), matrix(width)
    tensors = {"token_embd.weight": matrix(vocabulary), "output_norm.weight": norm}
    for index in range(layers):
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            tensors[f"blk.{index}.{name}.weight"] = square
        tensors |= {f"blk.{index}.{name}_norm.weight": norm for name in ("attn", "ffn")}
    metadata = {
        "llama.context_length": 131072,
        "llama.embedding_length": width,
        "llama.feed_forward_length": width,
        "llama.block_count": layers,
        "llama.attention.head_count": 16,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "gpt-2",
        "tokenizer.ggml.tokens": [str(index) for index in range(vocabulary)],
        "tokenizer.ggml.merges": [f"{n // 10} {n % 10}" for n in range(10, vocabulary)],
    }
    size = write_gguf(path, metadata, tensors).stat().st_size
    peak = peak_memory_of_loading(path)
    path.unlink()
    assert size < peak < 1.3 * size + 200 * 2**20
