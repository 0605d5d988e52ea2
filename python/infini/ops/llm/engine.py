"""A loaded model, and what can be asked of it."""

import operator
import os
import pathlib
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import tokenizers
from infini.ops.llm import folder, gguf_file
from infini.ops.llm.checkpoint import FLOATS, Array, Checkpoint
from infini.ops.llm.model import QUANTIZATIONS, Loader
from infini.ops.llm.runner import Context
from infini.ops.llm.sampling import SamplingParams, sample

DTYPES = ("auto", "float32", "bfloat16", "float16")
ACTIVATIONS = ("auto", "int8", "float")
Prompt = str | Sequence[int]


class LLM:
    """A model from the hub, a folder or a GGUF file.

    dtype: That of the weights and the activations. "auto" keeps the weights as they are stored,
        and computes in float32.
    quantization: A format to quantise float weights to, as they load.
    activations: What quantised weights multiply: "int8", which "auto" means, or "float".

    What it can't read or follow raises ValueError or OSError, in one line that names it.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        dtype: str = "auto",
        quantization: str | None = None,
        activations: str = "auto",
    ) -> None:
        require_choice("dtype", dtype, DTYPES)
        require_choice("activations", activations, ACTIVATIONS)
        if quantization is not None:
            require_choice("quantization", quantization, QUANTIZATIONS)
        checkpoint = read(os.fspath(model))
        check_options(checkpoint, dtype, quantization, activations)
        self.path, self.end_tokens = checkpoint.path, checkpoint.end_tokens
        self._tokenizer = checkpoint.tokenizer
        self.model = Loader(
            checkpoint,
            None if dtype == "auto" else dtype,
            quantization,
            "int8" if activations == "auto" else activations,
        ).model()

    @property
    def tokenizer(self) -> tokenizers.Tokenizer:
        if self._tokenizer is None:
            raise ValueError(f"{self.path} has no tokenizer.json or vocabulary, which text needs")
        return self._tokenizer

    def stream(self, prompt: Prompt, params: SamplingParams | None = None) -> Iterator[str]:
        """The text that follows the prompt, piece by piece."""
        params, tokenizer = params or SamplingParams(), self.tokenizer
        token_ids = self._token_ids(prompt, params.max_tokens)
        return filter(None, decode(tokenizer, token_ids, self._generate(token_ids, params)))

    def stream_tokens(self, prompt: Prompt, params: SamplingParams | None = None) -> Iterator[int]:
        """The tokens that follow the prompt, without the one that ends the text."""
        params = params or SamplingParams()
        return self._generate(self._token_ids(prompt, params.max_tokens), params)

    def logits(self, prompt: Prompt) -> Array:
        """Float32 [T, vocabulary]: for each of the prompt's tokens, the logits of the next."""
        token_ids = self._token_ids(prompt, 0)
        logits = Context(self.model, len(token_ids)).extend(token_ids, len(token_ids))
        return logits.astype(np.float32, copy=False)

    def _generate(self, prompt: list[int], params: SamplingParams) -> Iterator[int]:
        context = Context(self.model, len(prompt) + params.max_tokens)
        token = None
        for step in range(params.max_tokens):
            logits = context.extend(prompt) if token is None else context.append(token)
            token = sample(logits, params, step)
            if token in self.end_tokens and not params.ignore_eos:
                return
            yield token

    def _token_ids(self, prompt: Prompt, new_tokens: int) -> list[int]:
        if isinstance(prompt, str):
            prompt.encode()  # Says where the text is not Unicode, which the tokenizer does not.
            prompt = self.tokenizer.encode(prompt).ids
        token_ids, spec = list(map(operator.index, prompt)), self.model.architecture
        if not token_ids:
            raise ValueError("the prompt is empty")
        if len(token_ids) + new_tokens > spec.context:
            raise ValueError(
                f"the prompt's {len(token_ids)} tokens and {new_tokens} new ones "
                f"exceed the model's context of {spec.context}"
            )
        for token in token_ids:
            if not 0 <= token < spec.vocabulary:
                raise ValueError(
                    f"the prompt has token {token}; expected 0 to {spec.vocabulary - 1}"
                )
        return token_ids


def read(name: str) -> Checkpoint:
    path = pathlib.Path(name)
    if path.is_file() or (path.suffix.lower() == ".gguf" and not path.is_dir()):
        return gguf_file.read(path)
    return folder.read(folder.find(name))


def decode(
    tokenizer: tokenizers.Tokenizer, prompt: list[int], tokens: Iterable[int]
) -> Iterator[str]:
    """A character may span tokens, and a token's spacing depends on those before it."""
    stream = tokenizers.decoders.DecodeStream(prompt, skip_special_tokens=True)
    for token in tokens:
        try:
            piece = stream.step(tokenizer, token) or ""
        except Exception:  # A stray byte has spoilt a run of them, of which some were given out.
            stream = tokenizers.decoders.DecodeStream(prompt, skip_special_tokens=True)
            piece = "\N{REPLACEMENT CHARACTER}" + (stream.step(tokenizer, token) or "")
        yield piece


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(choices)}")


def check_options(
    checkpoint: Checkpoint, dtype: str, quantization: str | None, activations: str
) -> None:
    """Refuses those that could not be followed."""
    is_quantised = any(tensor.format not in FLOATS for tensor in checkpoint.tensors.values())
    if is_quantised and quantization:
        raise ValueError(f"quantization is {quantization!r}, but {checkpoint.path} is quantised")
    if is_quantised or quantization:
        if dtype not in ("auto", "float32"):
            raise ValueError(f"dtype is {dtype!r}, but quantised models compute in float32")
    elif activations == "int8":
        raise ValueError(f"activations is 'int8', but {checkpoint.path} is not quantised")
