"""Chooses each request's next token from its row of the logits."""

from functools import partial

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.forward import Calls
from infini.ops.llm.request import Request


class Sampler:
    """Bound once, as the forward pass is, for as long as the same requests have the same rows.

    A draw is named by the request's seed and its count of tokens, so no batch can change it.
    """

    def __init__(self, logits: Array, requests: list[Request]) -> None:
        self.logits, self.requests = logits, requests
        self.logprobs = np.empty(logits.shape, np.float32)
        self.counts, self.tokens = np.zeros((2, len(requests)), np.int64)
        self.calls = list(self.sample())

    def run(self) -> None:
        for row, request in enumerate(self.requests):
            self.counts[row] = len(request.logprobs)
        for call in self.calls:
            call()
        for row, token in enumerate(self.tokens.tolist()):
            self.requests[row].append(token, self.logprobs.item(row, token))

    def sample(self) -> Calls:
        logits, params = self.logits, [request.params for request in self.requests]
        if logits.dtype != np.float32:
            logits = np.empty_like(self.logprobs)
            yield partial(ops.cast, self.logits, logits)
        yield partial(ops.log_softmax, logits, -1, None, self.logprobs)
        for row, request in enumerate(self.requests):
            yield from adjust(logits[row : row + 1], request)
        top_k = np.array([min(each.top_k, logits.shape[1]) for each in params], np.int64)
        top_p = np.array([each.top_p for each in params], np.float32)
        temperature = np.array([each.temperature for each in params], np.float32)
        seed = np.array([request.seed for request in self.requests], np.int64)
        draws = top_k, top_p, seed, self.counts, temperature
        yield partial(ops.top_k_top_p_sampling_from_logits, logits, *draws, self.tokens)


def adjust(logits: Array, request: Request) -> Calls:
    """One row, in vLLM's order."""
    params = request.params
    if bias := params.logit_bias:
        rows, tokens = np.zeros(len(bias), np.int32), np.array(list(bias), np.int32)
        values = np.array(list(bias.values()), np.float32)
        yield partial(ops.apply_logit_bias, logits, rows, tokens, values)
    if params.presence_penalty or params.frequency_penalty or (params.repetition_penalty or 1) != 1:
        yield partial(penalise, logits, np.array([request.prompt], np.int32), request)
    if params.min_p and params.temperature:
        yield partial(ops.apply_min_p, logits, float(params.min_p), float(params.temperature))


def penalise(logits: Array, prompt: Array, request: Request) -> None:
    params, output = request.params, np.array([request.output], np.int32)
    penalties = params.presence_penalty, params.frequency_penalty, params.repetition_penalty or 1
    ops.apply_penalties(logits, prompt, output, *map(float, penalties))
