"""Chooses each request's next token from its row of the logits."""

from collections.abc import Sequence

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.request import Request


def sample(logits: Array, requests: Sequence[Request]) -> None:
    """A draw is named by the request's seed and its count of tokens, so no batch can change it."""
    logits = logits.astype(np.float32, copy=False)
    logprobs, tokens = np.empty_like(logits), np.empty(len(logits), np.int32)
    ops.log_softmax(logits, -1, None, logprobs)
    integers, reals = np.empty((3, len(logits)), np.int64), np.empty((2, len(logits)), np.float32)
    for row, request in enumerate(requests):
        params = request.params
        adjust(logits[row : row + 1], request)
        integers[:, row] = min(params.top_k, logits.shape[1]), request.seed, len(request.logprobs)
        reals[:, row] = params.top_p, params.temperature
    (top_k, seed, offset), (top_p, temperature) = integers, reals
    ops.top_k_top_p_sampling_from_logits(logits, top_k, top_p, seed, offset, temperature, tokens)
    for row, token in enumerate(tokens.tolist()):
        requests[row].append(token, logprobs.item(row, token))


def adjust(logits: Array, request: Request) -> None:
    """One row, in vLLM's order."""
    params = request.params
    if bias := params.logit_bias:
        rows, tokens = np.zeros(len(bias), np.int32), np.array(list(bias), np.int32)
        ops.apply_logit_bias(logits, rows, tokens, np.array(list(bias.values()), np.float32))
    if params.presence_penalty or params.frequency_penalty or params.repetition_penalty != 1:
        prompt, output = (np.array([part], np.int32) for part in (request.prompt, request.output))
        penalties = params.presence_penalty, params.frequency_penalty, params.repetition_penalty
        ops.apply_penalties(logits, prompt, output, *map(float, penalties))
    if params.min_p and params.temperature:
        ops.apply_min_p(logits, float(params.min_p), float(params.temperature))
