"""A loaded model, and what can be asked of it."""

import dataclasses
import functools
import os
import pathlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NoReturn

import numpy as np
from infini.ops.llm import cache, devices, folder, gguf_file
from infini.ops.llm.batch import Chunk
from infini.ops.llm.chat import ChatEncoder, Message, checked
from infini.ops.llm.checkpoint import Array, Checkpoint
from infini.ops.llm.checks import is_integer, refuse, require_choice, require_integer
from infini.ops.llm.loader import Loader
from infini.ops.llm.loop import Loop
from infini.ops.llm.packing import QUANTIZATIONS
from infini.ops.llm.pages import PageAllocator
from infini.ops.llm.params import SamplingParams
from infini.ops.llm.precision import check_options, dtype_for_a_gpu, usual_cache_dtype
from infini.ops.llm.request import Request, Result
from infini.ops.llm.runner import GraphRunner, Runner
from infini.ops.llm.scheduler import Scheduler
from infini.ops.llm.tokenizer import Tokenizer

DTYPES = ("auto", *cache.FLOAT_FORMATS)
ACTIVATIONS = ("auto", "int8", "float")
USUAL_CACHE_BYTES = 4 << 30
Prompt = str | Sequence[int]
# These too give whole numbers when iterated, but not token ids in order.
NOT_PROMPTS = (bytes, bytearray, memoryview, Mapping, Set)
ParamsForEach = SamplingParams | Sequence[SamplingParams] | None


class LLM:
    """A language model, loaded from the Hugging Face Hub, a folder or a GGUF file.

    dtype: The dtype of the weights and the activations. "auto" keeps the weights as they are
        stored and computes in float32; on a GPU it computes in the weights' dtype, unless they are
        quantised.
    quantization: A format, such as "q8_0", to quantise floating-point weights to while loading.
    activations: Whether activations are rounded to "int8" before they are multiplied by quantised
        weights, or stay "float". "auto" means "int8".
    kv_cache_dtype: The dtype of the key-value cache. "auto" is float16 with int8 activations, and
        otherwise the activations' dtype.
    max_num_batched_tokens: The maximum number of tokens in one step.
    max_model_len: The maximum length of a prompt plus its output. None is the model's context.
    max_num_seqs: The maximum number of requests in one step.
    block_size: The number of tokens in a page of the cache.
    kv_cache_memory_bytes: The size that the cache may grow to. None is 4 GiB, or more if a single
        request needs it.
    enable_prefix_caching: Whether prompts that begin alike reuse each other's pages of the cache.
    device: "cpu", or a GPU by its PyTorch name, such as "cuda" or "cuda:1".

    An unreadable file or an unsupported setting raises OSError or ValueError, which names it.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        dtype: str = "auto",
        quantization: str | None = None,
        activations: str = "auto",
        kv_cache_dtype: str = "auto",
        max_num_batched_tokens: int = 512,
        max_model_len: int | None = None,
        *,
        max_num_seqs: int = 128,
        block_size: int = 32,
        kv_cache_memory_bytes: int | None = None,
        enable_prefix_caching: bool = True,
        device: object = "cpu",
    ) -> None:
        require_choice("dtype", dtype, DTYPES)
        require_choice("activations", activations, ACTIVATIONS)
        require_choice("kv_cache_dtype", kv_cache_dtype, ("auto", *cache.FORMATS))
        if quantization is not None:
            require_choice("quantization", quantization, QUANTIZATIONS)
        budget = require_integer("max_num_batched_tokens", max_num_batched_tokens, 1)
        max_num_seqs = require_integer("max_num_seqs", max_num_seqs, 1)
        block_size = require_integer("block_size", block_size, 1, 2**16)
        if kv_cache_memory_bytes is not None:
            kv_cache_memory_bytes = require_integer(
                "kv_cache_memory_bytes", kv_cache_memory_bytes, 1
            )

        place = devices.find(device)
        is_on_host = place is devices.HOST

        checkpoint = read(os.fspath(model))
        check_options(checkpoint, dtype if is_on_host else "auto", quantization, activations)
        if dtype == "auto" and not is_on_host:
            dtype = "float32" if quantization else dtype_for_a_gpu(checkpoint)
        context = checkpoint.architecture.context
        longest = context if max_model_len is None else max_model_len
        self.max_model_len = require_integer("max_model_len", longest, 1, context)
        self.path, self.end_tokens = checkpoint.path, checkpoint.end_tokens
        self._chat_template, self._sampling = checkpoint.chat_template, checkpoint.sampling
        self.model = Loader(
            checkpoint,
            None if dtype == "auto" else dtype,
            quantization,
            "int8" if activations == "auto" else activations,
            place,
        ).model()

        self.kv_cache_dtype = (
            usual_cache_dtype(self.model) if kv_cache_dtype == "auto" else kv_cache_dtype
        )
        runner = (Runner if is_on_host else GraphRunner)(self.model, self._new_cache(block_size))
        pages = (kv_cache_memory_bytes or USUAL_CACHE_BYTES) // runner.cache.page_bytes
        self._cache_tokens = pages * block_size if kv_cache_memory_bytes else self.max_model_len
        allocator = PageAllocator(block_size, pages)
        self.loop = Loop(runner, Scheduler(allocator, budget, max_num_seqs, enable_prefix_caching))

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"an LLM can't be pickled or copied: load {self.path} in each process")

    @property
    def tokenizer(self) -> Tokenizer:
        if self.model.tokenizer is None:
            raise ValueError(f"{self.path} has no tokenizer.json or vocabulary: pass token ids")
        return self.model.tokenizer

    def get_default_sampling_params(self) -> SamplingParams:
        """The parameters that the model's files suggest, used by calls that pass none."""
        return self._sampling

    def generate(
        self, prompts: Prompt | Iterable[Prompt], sampling_params: ParamsForEach = None
    ) -> list[Result]:
        """Returns a result for each prompt, in order.

        A prompt is text or a list of token ids. If any is invalid, none runs, and the error gives
        its index.
        """
        listed = as_prompts(prompts)
        if not isinstance(sampling_params, Sequence):
            sampling_params = [sampling_params or self._sampling] * len(listed)
        if len(sampling_params) != len(listed):
            raise ValueError(
                f"got {len(sampling_params)} sampling_params for {len(listed)} prompts"
            )
        requests = []
        for index, (prompt, params) in enumerate(zip(listed, sampling_params, strict=True)):
            try:
                requests.append(self.request(prompt, params))
            except ValueError as error:
                raise ValueError(f"request {index}: {error}") from None
        with self.loop.serving(requests):
            for request in requests:
                while self.loop.step_for(request):
                    pass
        return [request.result() for request in requests]

    def chat(
        self,
        messages: Sequence[Message] | Sequence[Sequence[Message]],
        sampling_params: ParamsForEach = None,
        **options: Any,
    ) -> list[Result]:
        """Returns a result for one conversation, or for each in a list.

        The options are those of `chat_prompt`.
        """
        first = messages[0] if isinstance(messages, list | tuple) and messages else None
        conversations: Any = messages if isinstance(first, list | tuple) else [messages]
        prompts = [self.chat_prompt(conversation, **options) for conversation in conversations]
        return self.generate(prompts, sampling_params)

    def chat_prompt(
        self,
        messages: Sequence[Message],
        *,
        chat_template: str | None = None,
        add_generation_prompt: bool = True,
        tools: Sequence[Mapping[str, Any]] | None = None,
        chat_template_kwargs: Mapping[str, Any] | None = None,
    ) -> list[int]:
        """Applies the chat template and returns the token ids.

        Text in a message never becomes a special token, even if it is spelled like one.
        """
        source = chat_template or self._chat_template.source
        if not source:
            raise ValueError(f"{self.path} has no chat template: it may not be a chat model")
        variables = {
            "messages": checked(messages),
            "add_generation_prompt": add_generation_prompt,
            "tools": tools,
            **(chat_template_kwargs or {}),
        }
        return self._chat_encoder.encode(source, self._chat_template.special_tokens, variables)

    def stream(
        self, prompt: Prompt, sampling_params: SamplingParams | None = None
    ) -> Iterator[str]:
        """Yields the generated text, piece by piece. Close the iterator to stop early."""
        _ = self.tokenizer
        return self.loop.pieces(self.request(prompt, sampling_params or self._sampling))

    def stream_tokens(
        self, prompt: Prompt, sampling_params: SamplingParams | None = None
    ) -> Iterator[int]:
        """Yields the generated token ids, without the end-of-sequence token."""
        return self.loop.tokens(self.request(prompt, sampling_params or self._sampling))

    def logits(self, token_ids: Prompt) -> Array:
        """Returns float32 [T, vocabulary]: at each of the T positions, the next token's logits."""
        tokens, scheduler = self._token_ids(token_ids, 0), self.loop.scheduler
        runner = Runner(self.model, self._new_cache(scheduler.pages.page_size))
        pages = range(scheduler.pages.needed_for(len(tokens)))
        runner.resize(len(pages))
        logits = np.empty((len(tokens), self.model.architecture.vocabulary), np.float32)
        for start in range(0, len(tokens), scheduler.max_tokens):
            part = tokens[start : start + scheduler.max_tokens]
            found = runner.run([Chunk(part, start, pages, len(part))])
            logits[start : start + len(part)] = self.model.device.download(found)
        return logits

    def reset_prefix_cache(self) -> None:
        """Empties the prefix cache. On the CPU, this also frees the key-value cache's memory."""
        self.loop.clear()

    def request(self, prompt: Prompt, params: SamplingParams) -> Request:
        """Checks a prompt and its parameters, and makes a request for `loop`."""
        if not isinstance(params, SamplingParams):
            refuse("sampling_params", params, "a SamplingParams")
        if params.repetition_penalty is None:
            penalty = self._sampling.repetition_penalty
            params = dataclasses.replace(params, repetition_penalty=penalty)
        tokens = self._token_ids(prompt, params.max_tokens or 1)
        self._require_tokens("stop_token_ids", params.stop_token_ids)
        self._require_tokens("logit_bias", params.logit_bias or ())
        room = min(self.max_model_len, self._cache_tokens) - len(tokens)
        if room < (params.max_tokens or 1):
            raise ValueError(
                f"the prompt's {len(tokens)} tokens and {params.max_tokens or 1} new ones "
                f"exceed the {self._cache_tokens} that kv_cache_memory_bytes allows"
            )
        ends = frozenset(params.stop_token_ids).union(() if params.ignore_eos else self.end_tokens)
        tokenizer = self.tokenizer if params.stop else self.model.tokenizer
        return Request(tokens, params, params.max_tokens or room, ends, tokenizer)

    @functools.cached_property
    def _chat_encoder(self) -> ChatEncoder:
        return ChatEncoder(self.tokenizer)

    def _new_cache(self, page_size: int) -> cache.Cache:
        model = self.model
        return cache.Cache(model.architecture, page_size, self.kv_cache_dtype, model.device)

    def _token_ids(self, prompt: Prompt, new_tokens: int) -> list[int]:
        if isinstance(prompt, NOT_PROMPTS) or not isinstance(prompt, Iterable):
            refuse("the prompt", prompt, "text or a list of token ids")
        if isinstance(prompt, str) and prompt:
            prompt.encode()  # Says where the text is not Unicode, which the tokenizer does not.
            prompt = self.tokenizer.encode(prompt).ids
        tokens = self._require_tokens("the prompt", prompt)
        if not tokens:
            raise ValueError("the prompt is empty")
        if len(tokens) + new_tokens > self.max_model_len:
            raise ValueError(
                f"the prompt is too long: its {len(tokens)} tokens and {new_tokens} new ones "
                f"exceed the context of {self.max_model_len} (max_model_len)"
            )
        return tokens

    def _require_tokens(self, name: str, tokens: Iterable[Any]) -> list[int]:
        vocabulary, listed = self.model.architecture.vocabulary, list(tokens)
        for token in listed:
            if not is_integer(token) or not 0 <= token < vocabulary:
                expected = f"a whole number in the vocabulary's range, 0 to {vocabulary - 1}"
                raise ValueError(f"{name} has token {token!r}; expected {expected}")
        return list(map(int, listed))


def as_prompts(prompts: Any) -> list[Any]:
    """Text, or a list of token ids, is one prompt."""
    if isinstance(prompts, str | bytes | Mapping) or not isinstance(prompts, Iterable):
        return [prompts]
    listed = list(prompts)
    if listed and is_integer(listed[0]):
        return [prompts if isinstance(prompts, NOT_PROMPTS) else listed]
    return listed


def read(name: str) -> Checkpoint:
    path = pathlib.Path(name)
    if path.is_file() or (path.suffix.lower() == ".gguf" and not path.is_dir()):
        return gguf_file.read(path)
    return folder.read(folder.find(name))
