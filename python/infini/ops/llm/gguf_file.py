"""Reads a GGUF file as llama.cpp does, or refuses by name what it can't follow."""

import functools
import itertools
import pathlib
import struct
from typing import Any

import gguf
import numpy as np
from infini.ops.llm import chat_template, gguf_tokenizer
from infini.ops.llm.checkpoint import FLOATS, Array, Checkpoint, Stored, suggested_sampling
from infini.ops.llm.gguf_architectures import ARCHITECTURES
from infini.ops.llm.settings import Settings

# An architecture's keys that only tell of the model's past.
INFORMATIVE = {
    "rope.scaling.finetuned",
    "rope.scaling.original_context_length",
    "tensor_data_layout",
}
SAMPLING = {key: key for key in ("top_k", "top_p", "min_p")}
SAMPLING |= {"temperature": "temp", "repetition_penalty": "penalty_repeat"}
STRING_LENGTH = struct.Struct("<Q")


class Reader(gguf.GGUFReader):
    """The package's reader, made to say what is wrong with a file, and to be frugal with lists."""

    def _get(self, offset: int, dtype: Any, count: int = 1, override_order: Any = None) -> Array:
        self.require(offset + np.dtype(dtype).itemsize * int(count))
        if self.byte_order != "I":
            raise ValueError("it is big-endian")
        return super()._get(offset, dtype, count, override_order)

    def require(self, end: int) -> None:
        if end > len(self.data):
            raise ValueError(f"it is truncated: it has {len(self.data)} bytes, and needs {end}")

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> Any:
        """Its own makes arrays for each item, which for Llama 3's vocabulary take 1 GiB."""
        if raw_type != gguf.GGUFValueType.ARRAY:
            return super()._get_field_parts(orig_offs, raw_type)
        kind = gguf.GGUFValueType(int(self._get(orig_offs, np.uint32)[0]))
        count, start = int(self._get(orig_offs + 4, np.uint64)[0]), orig_offs + 12
        if kind == gguf.GGUFValueType.ARRAY:
            return super()._get_field_parts(orig_offs, raw_type)
        if kind == gguf.GGUFValueType.STRING:
            items, end = self.strings(start, count)
        else:
            items = self._get(start, self.gguf_scalar_to_np[kind], count)
            end = start + items.nbytes
        return end - orig_offs, [items], [0], [gguf.GGUFValueType.ARRAY]

    def strings(self, end: int, count: int) -> tuple[Array, int]:
        data, items = self.data.data, []
        for _ in range(count):
            self.require(start := end + STRING_LENGTH.size)
            self.require(end := start + STRING_LENGTH.unpack_from(data, end)[0])
            items.append(str(data[start:end], "utf-8"))
        return np.array(items, object), end

    def _build_tensors(self, start_offs: int, fields: list[gguf.ReaderField]) -> None:
        tensors = {}
        for field in fields:
            try:
                if field.name in tensors:
                    raise ValueError("it is there twice")
                super()._build_tensors(start_offs, [field])
            except ValueError as error:
                raise ValueError(f"{error} (tensor {field.name})") from None
            tensors[field.name] = self.tensors[0]
        self.tensors = sorted(tensors.values(), key=lambda tensor: tensor.data_offset)
        for tensor, following in itertools.pairwise(self.tensors):
            room = following.data_offset - tensor.data_offset
            if not 0 <= room - tensor.n_bytes < self.alignment:
                raise ValueError(
                    f"{tensor.name} has {room} bytes; "
                    f"as {tensor.tensor_type.name} it needs {tensor.n_bytes}"
                )


def read(path: pathlib.Path) -> Checkpoint:
    try:
        reader = Reader(path)
        metadata = Settings(path, {key: field.contents() for key, field in reader.fields.items()})
    except (KeyError, ValueError) as error:
        raise ValueError(f"{path} can't be read as GGUF: {error}") from None
    if metadata.values.get("split.count", 1) not in (0, 1):
        metadata.refuse("split.count", "1: join the parts with llama-gguf-split --merge")
    tensors = {tensor.name: stored(path, tensor) for tensor in reader.tensors}
    name = metadata.choice("general.architecture", ARCHITECTURES)
    own = under(metadata, f"{name}.")
    architecture = ARCHITECTURES[name](own, tensors)
    for key in sorted(own.values.keys() - own.asked_for - INFORMATIVE):
        own.refuse(key, "it to be absent, as it is not supported")
    tokenizer, end_tokens = gguf_tokenizer.read(under(metadata, "tokenizer.ggml."), name)
    chat = chat_template.from_gguf(metadata, tokenizer)
    sampling = suggested_sampling(under(metadata, "general.sampling."), SAMPLING)
    return Checkpoint(
        path, own, architecture, tensors, lambda: tokenizer, end_tokens, chat, sampling
    )


def under(metadata: Settings, prefix: str) -> Settings:
    keys = [key for key in metadata.values if key.startswith(prefix)]
    values = {key.removeprefix(prefix): metadata.values[key] for key in keys}
    return Settings(metadata.path, values, prefix)


def stored(path: pathlib.Path, tensor: gguf.ReaderTensor) -> Stored:
    shape = tuple(reversed(tensor.shape.tolist()))
    kind = tensor.tensor_type.name.lower()
    dtype, extents = (FLOATS[kind], shape) if kind in FLOATS else (np.uint8, tensor.data.shape)
    # Each has a map of its own, so its pages stop being resident as soon as it is packed.
    read = functools.partial(np.memmap, path, dtype, "r", tensor.data_offset, extents)
    return Stored(tensor.name, shape, kind, read)
