"""The tokenizers of folders and of GGUF files, against the packages that made them."""

import json

import gguf
import pytest
import tokenizers
from harness import marks, programs
from harness.language_models import (
    TEXT,
    assert_not_loaded,
    edit_json,
    random_gguf,
    random_model,
)
from infini.ops.llm import LLM
from infini.ops.llm.detokenizer import Detokenizer

pytestmark = marks.LANGUAGE_MODEL


@pytest.mark.parametrize("add_prefix_space", [False, True])
def test_the_tokenizer_is_set_up_as_transformers_does(tmp_path, add_prefix_space):
    import transformers

    random_model().save_pretrained(tmp_path)
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator([TEXT] * 2, 300, special_tokens=["<|endoftext|>"])
    trained.enable_truncation(4)
    trained.enable_padding(length=100)
    trained.save(str(tmp_path / "tokenizer.json"))
    config = {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": add_prefix_space}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    expected = transformers.AutoTokenizer.from_pretrained(tmp_path)(TEXT).input_ids
    assert LLM(tmp_path).tokenizer.encode(TEXT).ids == expected

    edit_json(tmp_path / "tokenizer_config.json", added_tokens_decoder={"7": {"content": "<new>"}})
    assert_not_loaded(tmp_path, "tokenizer_config.json", "<new>")


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("llama", {}),
        ("llama", {"legacy": True}),
        ("llama", {"add_prefix_space": False}),
        ("phi3", {}),
    ],
    ids=str,
)
def test_where_a_sentencepiece_tokenizer_adds_spaces(tmp_path, kind, config):
    import transformers

    random_model(kind).save_pretrained(tmp_path)
    vocabulary = {token: index for index, token in enumerate(["<unk>", "<s>", "</s>", "▁", "a"])}
    saved = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], byte_fallback=True))
    saved.add_special_tokens(list(vocabulary)[:3])
    steps = [tokenizers.normalizers.Prepend("▁"), tokenizers.normalizers.Replace(" ", "▁")]
    saved.normalizer = tokenizers.normalizers.Sequence(steps)
    saved.save(str(tmp_path / "tokenizer.json"))
    config = config | {"tokenizer_class": "LlamaTokenizer"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    ours, stock = LLM(tmp_path).tokenizer, transformers.AutoTokenizer.from_pretrained(tmp_path)
    for text in ("a a", " a", "a</s>a</s> a"):
        ids = stock.encode(text)
        assert ours.encode(text).ids == ids
        assert ours.decode(ids) == stock.decode(ids, skip_special_tokens=True)


def test_special_tokens_that_are_normalised(tmp_path):
    random_model().save_pretrained(tmp_path)
    saved = tokenizers.Tokenizer(tokenizers.models.BPE({"▁": 0, "a": 1}, []))
    saved.normalizer = tokenizers.normalizers.Prepend("▁")
    saved.add_tokens([tokenizers.AddedToken("<s>", normalized=True, special=True)])
    saved.save(str(tmp_path / "tokenizer.json"))
    config = {"added_tokens_decoder": {"2": {"content": "<s>"}}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    template = "<s>{{ messages[0].content }}"
    found = LLM(tmp_path).chat_prompt([{"role": "user", "content": "a"}], chat_template=template)
    assert found == saved.encode("<s>a").ids == [2, 1]


def test_a_later_format_is_not_read_without_its_settings(tmp_path):
    random_model().save_pretrained(tmp_path)
    tokenizers.ByteLevelBPETokenizer().save(str(tmp_path / "tokenizer.json"))
    edit_json(tmp_path / "tokenizer.json", version="2.0", pre_tokenizer=None)
    (tmp_path / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    assert_not_loaded(tmp_path, "tokenizer.json", "version is '2.0'")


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
def test_real_byte_level_tokenizers(tmp_path, model, name):
    original = tokenizers.Tokenizer.from_pretrained(model)
    metadata = byte_level_metadata(original, name) | {"tokenizer.ggml.eot_token_id": 9}
    llm = LLM(random_gguf(tmp_path, metadata=metadata))
    for text in (TEXT, f"<|im_start|>{TEXT}<|endoftext|> ", programs.ROOT / "README.md"):
        text = text if isinstance(text, str) else text.read_text()
        ids = original.encode(text).ids
        assert llm.tokenizer.encode(text).ids == ids
        assert llm.tokenizer.decode(ids) == original.decode(ids)
    assert {9, original.token_to_id("<|endoftext|>")} <= llm.end_tokens
    assert_no_prompt_is_repeated(llm.tokenizer)

    metadata["tokenizer.ggml.pre"] = "falcon"
    assert_not_loaded(random_gguf(tmp_path, metadata=metadata), "tokenizer.ggml.pre", "falcon")


def test_llama_3_takes_digits_in_threes_and_whole_words_without_merges(tmp_path):
    tokens = ["<|begin_of_text|>", *"12345Ġab", "12", "123", "45", "1234", "Ġab"]
    metadata = {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "llama-bpe",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.merges": ["1 2", "12 3", "123 4", "4 5"],
        "tokenizer.ggml.bos_token_id": 0,
    }
    llm = LLM(random_gguf(tmp_path, metadata=metadata))
    ids = llm.tokenizer.encode("12345 ab").ids
    assert [tokens[index] for index in ids] == ["<|begin_of_text|>", "123", "45", "Ġab"]


def test_qwen_takes_digits_one_by_one_and_composes_accents(tmp_path):
    tokens = [*"12Ã©", "12", "Ã©"]
    metadata = {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "qwen2",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.merges": ["1 2", "Ã ©"],
    }
    llm = LLM(random_gguf(tmp_path, metadata=metadata))
    ids = llm.tokenizer.encode("12e\N{COMBINING ACUTE ACCENT}").ids
    assert [tokens[index] for index in ids] == ["1", "2", "Ã©"]


def test_phi_3s_marks_swallow_the_line_break_after_them(tmp_path):
    metadata = {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": ["<unk>", "<s>", "</s>", "<|user|>", "▁", "\n", "a"],
        "tokenizer.ggml.token_type": [2, 3, 3, 3, 1, 1, 1],
        "tokenizer.ggml.scores": [0.0] * 7,
    }
    llm = LLM(random_gguf(tmp_path, "phi3", metadata))
    assert llm.tokenizer.encode("<|user|>\na\n").ids == [1, 3, 4, 6, 5]


def test_a_sentencepiece_tokenizer(tmp_path):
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
    llm = LLM(random_gguf(tmp_path, metadata=metadata))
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
