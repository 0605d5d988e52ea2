"""Sampling from a vocabulary of 128,000, against the usual way in PyTorch, which sorts it."""

import dataclasses
import functools
from typing import Any

from case import Calls, Case, tensor

VOCABULARY = 128_000


@dataclasses.dataclass(frozen=True)
class Sampling(Case):
    rows: int
    dtype: str
    top_k: int | None
    top_p: float | None
    # Of unit normal logits. At 1 the nucleus is most of the vocabulary; at 0.2, a few tokens.
    temperature: float
    group = "Sampling"

    def __str__(self) -> str:
        settings = {"k": self.top_k, "p": self.top_p, "T": self.temperature}
        listed = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
        return f"{self.rows} × {VOCABULARY:,} {self.dtype}, {listed}"

    def infiniops(self) -> Calls:
        import torch
        from infini import ops

        logits = tensor(self.dtype, self.rows, VOCABULARY)
        out = torch.empty(self.rows, dtype=torch.int64)
        settings = self.top_k, self.top_p, 1, 0, self.temperature
        return [functools.partial(ops.top_k_top_p_sampling_from_logits, logits, *settings, out)]

    def pytorch(self) -> Calls:
        import torch

        logits = tensor(self.dtype, self.rows, VOCABULARY)

        def sample() -> Any:  # noqa: ANN401
            # With top-k it need sort only those, and a search is faster than `multinomial`.
            ranked, tokens = logits.topk(self.top_k) if self.top_k else logits.sort(descending=True)
            running = (ranked.float() / self.temperature).softmax(-1).cumsum(-1)
            last = (running[:, :-1] < (self.top_p or 1)).sum(-1, keepdim=True)
            bound = torch.rand(self.rows, 1) * running.gather(-1, last)
            return tokens.gather(-1, torch.searchsorted(running, bound))

        return [sample]


CASES = [
    Sampling(rows, dtype, *settings)
    for rows, dtype in ((1, "float32"), (1, "bfloat16"), (16, "float32"))
    for settings in ((50, 0.9, 1.0), (None, 0.9, 1.0), (None, 0.9, 0.2))
]
