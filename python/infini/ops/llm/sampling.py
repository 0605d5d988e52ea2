"""Chooses each request's next token from its row of the logits."""

from functools import partial

import numpy as np
from infini import ops
from infini.ops.llm.devices import HOST, Buffer, Device
from infini.ops.llm.forward import Calls
from infini.ops.llm.request import Request
from numpy.typing import ArrayLike, DTypeLike

# In floats: a cache line, so that the rows after it are as aligned as a buffer is.
MARGIN = 16


class Sampler:
    """Bound once, as the forward pass is, for as long as the same requests have the same rows.

    A draw is named by the request's seed and its count of tokens, so no batch can change it.
    """

    def __init__(self, logits: Buffer, requests: list[Request], device: Device = HOST) -> None:
        self.logits, self.requests, self.device = logits, requests, device
        self.counts = np.zeros(len(requests), np.int64)
        self.counts_buffer = device.upload(self.counts)
        self.tokens = device.empty([len(requests)], np.int64)
        self.drawn_logprobs = device.empty([len(requests), 1], np.float32)
        # A column of every token's log. It begins early, as a failed draw gives token -1.
        shape = len(requests), logits.shape[1]
        self.table = device.empty([MARGIN + shape[0] * shape[1], 1], np.float32)
        self.logprobs = self.table[MARGIN:].reshape(shape)
        self.calls = list(self.sample())

    def run(self) -> None:
        device = self.device
        for row, request in enumerate(self.requests):
            self.counts[row] = len(request.logprobs)
        device.refresh(self.counts_buffer, self.counts)
        for call in self.calls:
            call()
        if device is HOST:  # It looks the logs up where they lie, which spares two calls.
            for row, token in enumerate(self.tokens.tolist()):
                self.requests[row].append(token, self.logprobs.item(row, token))
            return
        tokens, logprobs = device.download(self.tokens), device.download(self.drawn_logprobs)
        for row, token in enumerate(tokens.tolist()):
            self.requests[row].append(token, logprobs.item(row))

    def sample(self) -> Calls:
        device, params = self.device, [request.params for request in self.requests]
        logits = self.logits[: len(params)]
        rows, vocabulary = logits.shape
        if logits.dtype != self.logprobs.dtype:
            narrow, logits = logits, device.empty(logits.shape, np.float32)
            yield partial(ops.cast, narrow, logits)
        yield partial(ops.log_softmax, logits, -1, None, self.logprobs)
        for row, request in enumerate(self.requests):
            yield from self.adjust(logits[row : row + 1], request)
        top_k = self.upload([min(each.top_k, vocabulary) for each in params], np.int64)
        top_p = self.upload([each.top_p for each in params], np.float32)
        temperature = self.upload([each.temperature for each in params], np.float32)
        seed = self.upload([request.seed for request in self.requests], np.int64)
        draws = top_k, top_p, seed, self.counts_buffer, temperature
        yield partial(ops.top_k_top_p_sampling_from_logits, logits, *draws, self.tokens)
        if device is HOST:
            return
        starts = self.upload(MARGIN + vocabulary * np.arange(rows), np.int64)
        places = device.empty([rows], np.int64)
        yield partial(ops.add, starts, self.tokens, places)
        yield partial(ops.embedding, places, self.table, self.drawn_logprobs)

    def adjust(self, logits: Buffer, request: Request) -> Calls:
        """One row, in vLLM's order."""
        params = request.params
        if bias := params.logit_bias:
            rows, tokens = self.upload([0] * len(bias), np.int32), self.upload(list(bias), np.int32)
            values = self.upload(list(bias.values()), np.float32)
            yield partial(ops.apply_logit_bias, logits, rows, tokens, values)
        penalties = (
            params.presence_penalty,
            params.frequency_penalty,
            params.repetition_penalty or 1,
        )
        if penalties != (0, 0, 1):
            prompt = self.upload([request.prompt], np.int32)
            yield partial(penalise, self.device, logits, prompt, request, *map(float, penalties))
        if params.min_p and params.temperature:
            yield partial(ops.apply_min_p, logits, float(params.min_p), float(params.temperature))

    def upload(self, values: ArrayLike, dtype: DTypeLike) -> Buffer:
        return self.device.upload(np.array(values, dtype))


def penalise(
    device: Device, logits: Buffer, prompt: Buffer, request: Request, *penalties: float
) -> None:
    output = device.upload(np.array([request.output], np.int32))
    ops.apply_penalties(logits, prompt, output, *penalties)
