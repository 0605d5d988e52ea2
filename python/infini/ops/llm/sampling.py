"""Chooses each new token from its logits."""

import dataclasses
import math

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class SamplingParams:
    """With vLLM's names and defaults. At temperature 0, each token is the likeliest."""

    max_tokens: int = 16
    temperature: float = 1.0
    top_p: float = 1.0
    seed: int | None = None
    ignore_eos: bool = False

    def __post_init__(self) -> None:
        if self.max_tokens < 0:
            raise ValueError(f"max_tokens is {self.max_tokens}; expected 0 or more")
        if not 0 <= self.temperature < math.inf:
            raise ValueError(f"temperature is {self.temperature}; expected 0 or more")
        if not 0 < self.top_p <= 1:
            raise ValueError(f"top_p is {self.top_p}; expected more than 0, and at most 1")
        if self.seed is not None and not -(2**63) <= self.seed < 2**63:
            raise ValueError(f"seed is {self.seed}; expected a 64-bit integer")


def sample(logits: Array, params: SamplingParams, step: int) -> int:
    token = np.empty(1, np.int32)
    ops.top_k_top_p_sampling_from_logits(
        logits, None, params.top_p, params.seed, step, params.temperature, token
    )
    if token[0] < 0:
        raise ValueError(f"the logits are NaN: a weight is, or {logits.dtype} has overflowed")
    return int(token[0])
