"""Reads a Hugging Face folder as transformers does, or refuses by name what it can't follow."""

import dataclasses
import functools
import glob
import json
import math
import pathlib
import re
from collections.abc import Iterator
from typing import Any

import huggingface_hub
import numpy as np
import safetensors
import tqdm
from infini.ops.llm import chat_template, folder_tokenizer, quantised_folders
from infini.ops.llm.checkpoint import FLOATS, Array, Checkpoint, Stored, suggested_sampling
from infini.ops.llm.folder_architectures import ARCHITECTURES, FULL, SLIDING
from infini.ops.llm.settings import Settings, read_json

WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
SMALL_FILES = ["*config.json", "tokenizer.json", INDEX, *chat_template.FILES]
# Constants that old checkpoints saved, and that transformers computes afresh.
SAVED_BUFFER = re.compile(r"(rotary_emb\.inv_freq|\.attn\.(masked_)?bias)$")
# The parts of a model that only images pass through.
VISION = ("vision_tower.", "multi_modal_projector.")
PREFIX = re.compile(r"^(model\.|transformer\.|language_model\.)*")
DTYPES = FLOATS | {"f8_e4m3": np.uint8, "i8": np.int8, "i32": np.int32, "i64": np.int64}

# What transformers would act on and we lack, each with the value that switches it off.
NEUTRAL_CONFIG: dict[str, object] = {
    "add_cross_attention": False,
    "attention_chunk_size": None,
    "is_causal": True,
    "is_encoder_decoder": False,
    "per_layer_config": {},
    "transformers_weights": None,
}
NEUTRAL_GENERATION = {
    "bad_words_ids": [],
    "begin_suppress_tokens": [],
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1,
    "exponential_decay_length_penalty": None,
    "forced_bos_token_id": None,
    "forced_eos_token_id": None,
    "guidance_scale": 1,
    "min_length": 0,
    "min_new_tokens": 0,
    "no_repeat_ngram_size": 0,
    "num_beams": 1,
    "penalty_alpha": 0,
    "sequence_bias": [],
    "stop_strings": [],
    "suppress_tokens": [],
    "token_healing": False,
    "watermarking_config": None,
}
SAMPLING = {key: key for key in ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")}


def find(name: str) -> pathlib.Path:
    """A model's folder, which is downloaded from the hub if `name` is not one."""
    if pathlib.Path(name).is_dir():
        return pathlib.Path(name)
    folder = download(name, [*SMALL_FILES, WEIGHTS])
    if not (folder / WEIGHTS).exists() and (folder / INDEX).exists():
        return download(name, [*SMALL_FILES, *map(glob.escape, set(read_index(folder).values()))])
    return folder


class TerminalBar(tqdm.tqdm):  # type: ignore[misc]
    """The hub's own bars also show in logs and pipes."""

    def __init__(self, *arguments: Any, name: str | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": None, "leave": False})


def download(name: str, patterns: list[str]) -> pathlib.Path:
    try:
        folder = huggingface_hub.snapshot_download(
            name, allow_patterns=patterns, tqdm_class=TerminalBar
        )
        return pathlib.Path(folder)
    except Exception as error:  # The HTTP client has errors of its own.
        reason = str(error).strip().partition("\n")[0]
        raise OSError(f"{name} is not a folder, nor could it be downloaded: {reason}") from error


def read(folder: pathlib.Path) -> Checkpoint:
    if (adapter := folder / "adapter_config.json").exists():
        raise ValueError(f"{adapter}: adapters are not supported; merge this one into the model")
    config = read_json(folder / "config.json")
    model_type = config.choice("model_type", ARCHITECTURES)
    describe, usual_end = ARCHITECTURES[model_type]
    for settings in (config, config.section("text_config")):
        settings.require_neutral(NEUTRAL_CONFIG)
    architecture = describe(config)
    if config.values.get("layer_types") is not None:
        windows = (architecture.attention(index).window for index in range(architecture.layers))
        config.require_neutral({"layer_types": [SLIDING if size else FULL for size in windows]})

    if (folder / "generation_config.json").exists():
        generation = read_json(folder / "generation_config.json")
        end_tokens = generation.tokens("eos_token_id")
    else:
        generation = config
        end_tokens = config.tokens("eos_token_id", usual_end)
    generation.require_neutral(NEUTRAL_GENERATION)
    tensors = list_tensors(folder, config)
    tokenizer = functools.partial(folder_tokenizer.read, folder, model_type)
    chat = chat_template.from_folder(folder)
    sampling, ends = suggested_sampling(generation, SAMPLING), frozenset(end_tokens)
    if generation.values.get("do_sample") is False:
        sampling = dataclasses.replace(sampling, temperature=0)
    return Checkpoint(folder, config, architecture, tensors, tokenizer, ends, chat, sampling)


def read_index(folder: pathlib.Path) -> dict[str, str]:
    """The file that holds each tensor."""
    index = read_json(folder / INDEX)
    files = index.section("weight_map")
    if not files.values:
        index.refuse("weight_map", "the name of a file for each tensor")
    return {name: files.text(name) for name in files.values}


def list_tensors(folder: pathlib.Path, config: Settings) -> dict[str, Stored]:
    """By their names in the base model, which some checkpoints prefix and some don't."""
    if (folder / WEIGHTS).exists():
        found = list(list_file(folder / WEIGHTS))
    elif (folder / INDEX).exists():
        found = list(list_shards(folder))
    else:
        raise FileNotFoundError(f"{folder} has neither {WEIGHTS} nor {INDEX}")

    tensors: dict[str, Stored] = {}
    for tensor in found:
        name = PREFIX.sub("", tensor.name)
        if SAVED_BUFFER.search(name) or name.startswith(VISION):
            continue
        if tensors.setdefault(name, tensor) is not tensor:
            raise ValueError(f"{folder} has both {tensors[name].name} and {tensor.name}")
    if (quantization := config.section("quantization_config")).values:
        quantised_folders.adapt(quantization, tensors)
    for tensor in tensors.values():
        if tensor.format not in FLOATS and tensor.coding is None:
            raise ValueError(
                f"{folder}: {tensor.name} is of type {tensor.format}; "
                f"expected one of {', '.join(FLOATS)}"
            )
    return tensors


def list_shards(folder: pathlib.Path) -> Iterator[Stored]:
    files = read_index(folder)
    for file in sorted(set(files.values())):
        for tensor in list_file(folder / file):
            if tensor.name not in files:
                raise ValueError(f"{folder / INDEX} does not list {tensor.name}, which {file} has")
            if files[tensor.name] == file:
                yield tensor


def list_file(path: pathlib.Path) -> Iterator[Stored]:
    """The package checks the file. It can't give NumPy FP8, so we read the bytes ourselves."""
    try:
        with safetensors.safe_open(path, "numpy") as checked:
            names = checked.keys()
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is truncated or damaged: {error}") from None
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    for name in names:
        kind, shape = header[name]["dtype"].lower(), tuple(header[name]["shape"])
        offset = start + header[name]["data_offsets"][0]
        yield Stored(name, shape, kind, functools.partial(read_tensor, path, offset, kind, shape))


def read_tensor(path: pathlib.Path, offset: int, kind: str, shape: tuple[int, ...]) -> Array:
    return np.fromfile(path, DTYPES[kind], math.prod(shape), offset=offset).reshape(shape)
