"""Builds the tokenizer that a GGUF file's metadata describes."""

import json
from typing import Any

import gguf
from infini.ops.llm.settings import Settings
from infini.ops.llm.tokenizer import SPACE, Json, Tokenizer, sentencepiece_decoder
from tokenizers import AddedToken

GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN_WORDS = LLAMA3_WORDS.replace("{1,3}", "")
QWEN = ("deepseek-r1-qwen", "qwen2")
LLAMA3 = ("llama-bpe", "llama-v3", "llama3")
# A file only names the patterns that cut its text into words.
WORD_PATTERNS = {
    "gpt-2": [GPT2_WORDS],
    "smollm": [r"\p{N}", GPT2_WORDS],
    **{name: [LLAMA3_WORDS] for name in LLAMA3},
    **{name: [QWEN_WORDS] for name in QWEN},
}
# These end a text even in a file that doesn't say so, as many don't.
ENDINGS = (
    *("<|end|>", "<|end_of_text|>", "<|endoftext|>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>"),
    "<end_of_turn>",
)
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}


def read(metadata: Settings, architecture: str) -> tuple[Tokenizer | None, frozenset[int]]:
    """The tokenizer, and the tokens that end a text. The keys are those under `tokenizer.ggml.`."""
    ends = [token for end in ("eos", "eot", "eom") for token in metadata.tokens(f"{end}_token_id")]
    model = metadata.choice("model", ["gpt2", "llama", "no_vocab", "none"], "none")
    if model in ("no_vocab", "none"):
        return None, frozenset(ends)
    metadata.require_neutral({"remove_extra_whitespaces": False})
    tokens = metadata.items("tokens", str)
    vocabulary = {token: index for index, token in enumerate(tokens)}
    kinds = [int(gguf.TokenType.NORMAL)] * len(tokens)
    if "token_type" in metadata.values:
        kinds = one_for_each(metadata, "token_type", int, tokens)

    if model == "llama":
        parts = sentencepiece(metadata, tokens, vocabulary)
        usual_ids, usually_begins = {"bos": 1, "eos": 2}, True
        ends += metadata.tokens("eos_token_id", usual_ids["eos"])
    else:
        parts = byte_level(metadata, vocabulary)
        usual_ids, usually_begins = {}, metadata.text("pre") in LLAMA3
    whole = (gguf.TokenType.CONTROL, gguf.TokenType.UNKNOWN, gguf.TokenType.USER_DEFINED)
    # Most of Phi-3's swallow the white space that follows them, and the file does not say so.
    strips = architecture == "phi3" and model == "llama"
    added = [
        AddedToken(
            token,
            rstrip=strips and token not in ("<unk>", "<s>", "<|endoftext|>"),
            normalized=False,
            special=kind != gguf.TokenType.USER_DEFINED,
        )
        for token, kind in zip(tokens, kinds, strict=True)
        if kind in whole
    ]

    # The template names them by role, so that a token's text is never parsed.
    marks = {}
    for role, usually in (("bos", usually_begins), ("eos", False)):
        if metadata.flag(f"add_{role}_token", usually):
            ids = metadata.tokens(f"{role}_token_id", usual_ids.get(role))
            if len(ids) != 1 or not 0 <= ids[0] < len(tokens):
                metadata.refuse(f"{role}_token_id", f"0 to {len(tokens) - 1}")
            marks[role] = ids[0]
    description = json.dumps({"version": "1.0", **parts, "post_processor": template(marks)})
    del parts  # Its lists are larger than the tokenizer.
    try:
        tokenizer = Tokenizer(description, added)
    except ValueError as error:
        metadata.refuse("merges", f"pairs of tokens ({error})")
    return tokenizer, frozenset(ends + [vocabulary[end] for end in ENDINGS if end in vocabulary])


def template(marks: dict[str, int]) -> Json:
    """Puts the marks "bos" and "eos", where there are any, around a text."""
    a, b = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    steps = {role: {"SpecialToken": {"id": role, "type_id": 0}} for role in marks} | {"text": a}
    return {
        "type": "TemplateProcessing",
        "single": [steps[part] for part in ("bos", "text", "eos") if part in steps],
        "pair": [a, b],
        "special_tokens": {
            role: {"id": role, "ids": [token], "tokens": [role]} for role, token in marks.items()
        },
    }


def one_for_each(metadata: Settings, key: str, kind: type, tokens: list[str]) -> list[Any]:
    values = metadata.items(key, kind)
    if len(values) != len(tokens):
        metadata.refuse(key, f"one for each of the {len(tokens)} tokens")
    return values


def byte_level(metadata: Settings, vocabulary: dict[str, int]) -> Json:
    name = metadata.choice("pre", WORD_PATTERNS)
    metadata.require_neutral({"add_space_prefix": False})
    merges = [merge.partition(" ")[::2] for merge in metadata.items("merges", str)]
    splits = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in WORD_PATTERNS[name]
    ]
    model = {"type": "BPE", "vocab": vocabulary, "merges": merges, "ignore_merges": name in LLAMA3}
    return {
        "model": model,
        "normalizer": {"type": "NFC"} if name in QWEN else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splits, BYTES]},
        "decoder": BYTES,
    }


def sentencepiece(metadata: Settings, tokens: list[str], vocabulary: dict[str, int]) -> Json:
    """It has no list of merges: neighbours that join into the best scored token go first."""
    scores = one_for_each(metadata, "scores", float, tokens)
    merges = [
        (token[:cut], token[cut:])
        for token in sorted(vocabulary, key=lambda token: -scores[vocabulary[token]])
        for cut in range(1, len(token))
        if token[:cut] in vocabulary and token[cut:] in vocabulary
    ]
    unknown = "<unk>" if "<unk>" in vocabulary else None
    model = {"type": "BPE", "vocab": vocabulary, "merges": merges}
    adds = metadata.flag("add_space_prefix", True)
    prefix = [{"type": "Prepend", "prepend": SPACE}] if adds else []
    spaces = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE}
    return {
        "model": {**model, "unk_token": unknown, "byte_fallback": True},
        "normalizer": {"type": "Sequence", "normalizers": [*prefix, spaces]},
        "decoder": sentencepiece_decoder(adds),
    }
