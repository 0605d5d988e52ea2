"""What a model's files hold, whichever their format."""

import dataclasses
import pathlib
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import tokenizers
from infini.ops.llm.architectures import Architecture
from infini.ops.llm.chat_template import ChatTemplate
from infini.ops.llm.settings import Settings
from numpy.typing import NDArray

Array = NDArray[Any]
FLOATS: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


@dataclasses.dataclass(frozen=True)
class Stored:
    """A tensor that is still in its file, so that only one at a time need be in memory."""

    name: str
    shape: tuple[int, ...]
    # One of FLOATS, or GGUF's name of a quantised format, whose rows are read as bytes.
    format: str
    read: Callable[[], Array]


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    path: pathlib.Path
    # What `architecture` was read from.
    settings: Settings
    architecture: Architecture
    tensors: dict[str, Stored]
    tokenizer: tokenizers.Tokenizer | None
    end_tokens: frozenset[int]
    chat_template: ChatTemplate
