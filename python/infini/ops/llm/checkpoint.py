"""What a model's files hold, whichever their format."""

import dataclasses
import pathlib
from collections.abc import Callable, Mapping
from typing import Any

import ml_dtypes
import numpy as np
from infini.ops.llm.architectures import Architecture
from infini.ops.llm.chat_template import ChatTemplate
from infini.ops.llm.params import SamplingParams
from infini.ops.llm.settings import Settings
from infini.ops.llm.tokenizer import Tokenizer
from numpy.typing import NDArray

Array = NDArray[Any]
FLOATS: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


@dataclasses.dataclass(frozen=True)
class Coding:
    """What the codes of an [N, K] matrix stand for: (codes - zeros) * scales, group by group."""

    bits: int
    group_size: int
    # [K]
    group_index: Callable[[], Array]
    # [N, groups]. Without zeros, they are in the middle of the codes' range.
    scales: Callable[[], Array]
    zeros: Callable[[], Array] | None = None


@dataclasses.dataclass(frozen=True)
class Stored:
    """A tensor that is still in its file, so that only one at a time need be in memory."""

    name: str
    shape: tuple[int, ...]
    # One of FLOATS; GGUF's name of a quantised format, whose rows are read as bytes; or "groups" or
    # "fp8", which have a coding and are read as a byte for each code.
    format: str
    read: Callable[[], Array]
    coding: Coding | None = None


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    path: pathlib.Path
    # What `architecture` was read from.
    settings: Settings
    architecture: Architecture
    tensors: dict[str, Stored]
    read_tokenizer: Callable[[], Tokenizer | None]
    end_tokens: frozenset[int]
    chat_template: ChatTemplate
    sampling: SamplingParams


def suggested_sampling(settings: Settings, keys: Mapping[str, str]) -> SamplingParams:
    """`keys` has the file's name for each parameter."""
    params = SamplingParams(repetition_penalty=1.0)
    for name, key in keys.items():
        if (value := settings.values.get(key)) is not None:
            try:
                params = dataclasses.replace(params, **{name: value})
            except ValueError as error:
                settings.refuse(key, str(error).rpartition("expected ")[2])
    return params
