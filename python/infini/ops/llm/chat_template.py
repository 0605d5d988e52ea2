"""Finds a model's chat template in its files."""

import pathlib
from typing import Any, NamedTuple

from infini.ops.llm.settings import Settings, read_json
from infini.ops.llm.tokenizer import Tokenizer

FILES = ["chat_template.jinja", "chat_template.json", "special_tokens_map.json"]
# GGUF's name for each of the tokens that a template may ask for.
TOKENS = {"bos_token": "bos", "eos_token": "eos", "pad_token": "padding", "unk_token": "unknown"}


class ChatTemplate(NamedTuple):
    source: str | None
    special_tokens: dict[str, Any]


def from_folder(folder: pathlib.Path) -> ChatTemplate:
    values: dict[str, Any] = {}
    for name in ("chat_template.json", "special_tokens_map.json", "tokenizer_config.json"):
        if (folder / name).exists():
            values |= {key: item for key, item in read_json(folder / name).values.items() if item}
    if (path := folder / "chat_template.jinja").exists():
        values["chat_template"] = path.read_text("utf-8-sig")
    if isinstance(named := values.get("chat_template"), list):
        values["chat_template"] = {t.get("name"): t.get("template") for t in named}.get("default")
    tokens = {name: values[name] for name in TOKENS if name in values}
    spellings = {name: t.get("content") if isinstance(t, dict) else t for name, t in tokens.items()}
    return ChatTemplate(values.get("chat_template"), spellings)


def from_gguf(metadata: Settings, tokenizer: Tokenizer | None) -> ChatTemplate:
    spellings = {
        name: tokenizer.id_to_token(token)
        for name, key in TOKENS.items()
        for token in metadata.tokens(f"tokenizer.ggml.{key}_token_id")
        if tokenizer and 0 <= token < tokenizer.get_vocab_size()
    }
    return ChatTemplate(metadata.values.get("tokenizer.chat_template"), spellings)
