"""Reads a folder's tokenizer.json, and sets it up as transformers does."""

import codecs
import pathlib

from infini.ops.llm.detokenizer import SPACE, sentencepiece_decoder
from infini.ops.llm.settings import Settings, read_json
from tokenizers import Tokenizer, pre_tokenizers


def read(folder: pathlib.Path, model_type: str) -> Tokenizer | None:
    path = folder / "tokenizer.json"
    if not path.exists():
        return None
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        tokenizer: Tokenizer = Tokenizer.from_buffer(data)
    except Exception as error:  # The package raises nothing narrower.
        raise ValueError(f"{path} is not a tokenizer: {error}") from None
    # These are left from the last batch before it was saved.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if (folder / "tokenizer_config.json").exists():
        configure(tokenizer, read_json(folder / "tokenizer_config.json"), model_type)
    return tokenizer


def configure(tokenizer: Tokenizer, config: Settings, model_type: str) -> None:
    config.require_neutral({"split_special_tokens": False})
    is_byte_level = isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel)
    if is_byte_level and config.values.get("add_prefix_space") is not None:
        tokenizer.pre_tokenizer.add_prefix_space = config.flag("add_prefix_space", False)
    is_llamas = config.values.get("tokenizer_class") in ("LlamaTokenizer", "LlamaTokenizerFast")
    if is_llamas and model_type == "llama" and getattr(tokenizer.model, "byte_fallback", False):
        mark_spaces(tokenizer, config)
    added = config.section("added_tokens_decoder")
    for key in added.values:
        if str(tokenizer.token_to_id(added.section(key).text("content"))) != key:
            added.refuse(key, "a token that tokenizer.json has, under that id")


def mark_spaces(tokenizer: Tokenizer, config: Settings) -> None:
    """For Llama 2 and its kin, two keys say where a space is added, whatever the file does."""
    is_set = {key for key, value in config.values.items() if value is not None}
    adds = "add_prefix_space" not in is_set or config.flag("add_prefix_space", True)
    after_marks_too = "legacy" in is_set and config.flag("legacy", False)
    scheme = "never" if not adds else "always" if after_marks_too else "first"
    tokenizer.normalizer = None
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(SPACE, scheme, split=False)
    tokenizer.decoder = sentencepiece_decoder(strips_first_space=adds)
