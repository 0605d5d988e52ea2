"""Reads a folder's tokenizer.json, and sets it up as transformers does."""

import json
import pathlib

from infini.ops.llm.settings import Settings, read_json
from infini.ops.llm.tokenizer import (
    IS_BEFORE_1,
    SPACE,
    VERSION,
    Json,
    Tokenizer,
    sentencepiece_decoder,
)


def read(folder: pathlib.Path, model_type: str) -> Tokenizer | None:
    path, config_path = folder / "tokenizer.json", folder / "tokenizer_config.json"
    if not path.exists():
        return None
    config = read_json(config_path) if config_path.exists() else None
    description = describe(path, config, model_type)
    try:
        tokenizer = Tokenizer(description)
    except ValueError as error:
        raise ValueError(f"{path} can't be read by tokenizers {VERSION}: {error}") from None
    if config is not None:
        added = config.section("added_tokens_decoder")
        for key in added.values:
            if str(tokenizer.token_to_id(added.section(key).text("content"))) != key:
                added.refuse(key, "a token that tokenizer.json has, under that id")
    return tokenizer


def describe(path: pathlib.Path, config: Settings | None, model_type: str) -> str:
    """Returns text, so that the parsed file is freed before the tokenizer is built."""
    file = read_json(path)
    changes = {} if config is None else configured(file, config, model_type)
    if file.values.get("version", "1.0") != "1.0":
        if IS_BEFORE_1:
            file.refuse("version", f"'1.0', the last format that tokenizers {VERSION} reads")
        # transformers reads no later format, so nothing says what its settings would do to one.
        if changes or (config is not None and config.values.get("add_prefix_space")):
            file.refuse("version", "'1.0', as tokenizer_config.json says where to add spaces")
    # These two are left from the last batch before it was saved.
    return json.dumps({**file.values, **changes, "truncation": None, "padding": None})


def configured(file: Settings, config: Settings, model_type: str) -> Json:
    config.require_neutral({"split_special_tokens": False})
    is_llamas = config.values.get("tokenizer_class") in ("LlamaTokenizer", "LlamaTokenizerFast")
    if is_llamas and model_type == "llama" and file.section("model").values.get("byte_fallback"):
        return marking_spaces(config)
    splitter = file.section("pre_tokenizer").values
    if splitter.get("type") == "ByteLevel" and config.values.get("add_prefix_space") is not None:
        adds = config.flag("add_prefix_space", False)
        return {"pre_tokenizer": {**splitter, "add_prefix_space": adds}}
    return {}


def marking_spaces(config: Settings) -> Json:
    """For Llama 2 and its kin, two keys say where a space is added, whatever the file does."""
    is_set = {key for key, value in config.values.items() if value is not None}
    adds = "add_prefix_space" not in is_set or config.flag("add_prefix_space", True)
    after_marks_too = "legacy" in is_set and config.flag("legacy", False)
    scheme = "never" if not adds else "always" if after_marks_too else "first"
    splitter = {"type": "Metaspace", "replacement": SPACE, "prepend_scheme": scheme, "split": False}
    return {"normalizer": None, "pre_tokenizer": splitter, "decoder": sentencepiece_decoder(adds)}
