"""MoE routing, and logits processing before sampling, against the usual ways in PyTorch."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np
from case import Calls, Case, tensor

VOCABULARY = 128_000


@dataclasses.dataclass(frozen=True)
class OnLogits(Case):
    """Those that work in place run on what the last call left, which takes them no less time."""

    rows: int
    group = "Logits processing"
    title = ""

    def __str__(self) -> str:
        return f"{self.title}, {self.rows} × {VOCABULARY:,} float32"

    def logits(self) -> Any:  # noqa: ANN401
        return tensor("float32", self.rows, VOCABULARY)


class LogSoftmax(OnLogits):
    title = "log_softmax"

    def infiniops(self) -> Calls:
        from infini import ops

        return [functools.partial(ops.log_softmax, self.logits(), -1, None, self.logits())]

    def pytorch(self) -> Calls:
        import torch

        return [functools.partial(torch.log_softmax, self.logits(), -1, out=self.logits())]


class Topk(OnLogits):
    title = "topk of 20"

    def infiniops(self) -> Calls:
        from infini import ops

        return [functools.partial(ops.topk, self.logits(), 20, *self.logits().topk(20))]

    def pytorch(self) -> Calls:
        return [functools.partial(self.logits().topk, 20)]


class Softcap(OnLogits):
    title = "softcap"

    def infiniops(self) -> Calls:
        from infini import ops

        return [functools.partial(ops.softcap, self.logits(), 30.0, self.logits())]

    def pytorch(self) -> Calls:
        import torch

        logits, out = self.logits(), self.logits()
        return [lambda: torch.div(logits, 30.0, out=out).tanh_().mul_(30.0)]


class MinP(OnLogits):
    title = "min_p"

    def infiniops(self) -> Calls:
        from infini import ops

        return [functools.partial(ops.apply_min_p, self.logits(), 0.05)]

    def pytorch(self) -> Calls:
        logits = self.logits()
        reach = -math.log(0.05)
        return [lambda: logits.masked_fill_(logits < logits.amax(-1, True) - reach, -math.inf)]


class Penalties(OnLogits):
    title = "penalties for 1,024 + 256 tokens"

    def histories(self) -> list[Any]:
        import torch

        generator = np.random.default_rng(0)
        shapes = (self.rows, 1024), (self.rows, 256)
        return [torch.from_numpy(generator.integers(0, VOCABULARY, shape)) for shape in shapes]

    def infiniops(self) -> Calls:
        from infini import ops

        # A repetition penalty near 1, so that no logit leaves the normal range over many calls.
        penalties = 0.5, 0.1, 1 + 1e-6
        return [
            functools.partial(ops.apply_penalties, self.logits(), *self.histories(), *penalties)
        ]

    def pytorch(self) -> Calls:
        import torch

        logits, (prompt, output) = self.logits(), self.histories()
        seen, frequency = torch.cat([prompt, output], 1), torch.full(output.shape, -0.1)

        def penalise() -> None:
            # By gathers, which is far quicker than vLLM's counts over the vocabulary.
            old = logits.gather(1, seen)
            logits.scatter_(1, seen, torch.where(old > 0, old / (1 + 1e-6), old * (1 + 1e-6)))
            logits.scatter_(1, output, logits.gather(1, output) - 0.5)
            logits.scatter_add_(1, output, frequency)

        return [penalise]


class Bitmask(OnLogits):
    title = "token bitmask"

    def bitmask(self) -> Any:  # noqa: ANN401
        import torch

        shape = self.rows, VOCABULARY // 32
        return torch.from_numpy(np.random.default_rng(0).integers(-(2**31), 2**31, shape, "int32"))

    def infiniops(self) -> Calls:
        from infini import ops

        return [functools.partial(ops.apply_token_bitmask_inplace, self.logits(), self.bitmask())]

    def pytorch(self) -> Calls:
        import torch

        logits, words = self.logits().view(self.rows, -1, 32), self.bitmask()[..., None]
        bits = 1 << torch.arange(32, dtype=torch.int32)
        return [lambda: logits.masked_fill_(words & bits == 0, -math.inf)]


@dataclasses.dataclass(frozen=True)
class Router(Case):
    """Qwen3-MoE's: 8 of 128 experts."""

    tokens: int
    group = "MoE routing"

    def __str__(self) -> str:
        return f"topk_softmax, 8 of {self.tokens} × 128"

    def outputs(self) -> tuple[Any, Any]:
        return np.empty((self.tokens, 8), "float32"), np.empty((self.tokens, 8), "int32")

    def infiniops(self) -> Calls:
        from infini import ops

        x = tensor("float32", self.tokens, 128)
        return [functools.partial(ops.topk_softmax, x, None, None, True, *self.outputs())]

    def pytorch(self) -> Calls:
        x = tensor("float32", self.tokens, 128)

        def route() -> None:
            weights, _ = x.softmax(-1).topk(8)
            weights /= weights.sum(-1, True)

        return [route]


class GroupedRouter(Router):
    """DeepSeek-V3's: 8 of 256 experts, from 4 of 8 groups."""

    def __str__(self) -> str:
        return f"grouped_topk, 8 of {self.tokens} × 256"

    def infiniops(self) -> Calls:
        from infini import ops

        x, bias = tensor("float32", self.tokens, 256), tensor("float32", 256)
        arguments = x, bias, 8, 4, 8, True, 2.5, 1, *self.outputs()
        return [functools.partial(ops.grouped_topk, *arguments)]

    def pytorch(self) -> Calls:
        import torch

        x, bias = tensor("float32", self.tokens, 256), tensor("float32", 256)

        def route() -> None:
            scores = x.sigmoid()
            keys = (scores + bias).view(-1, 8, 32)
            groups = keys.topk(2).values.sum(-1).topk(4).indices
            left_out = torch.ones(self.tokens, 8, dtype=torch.bool).scatter_(1, groups, False)
            experts = keys.masked_fill_(left_out[..., None], -math.inf).flatten(1).topk(8).indices
            weights = scores.gather(1, experts)
            weights *= 2.5 / weights.sum(-1, True)

        return [route]


CASES = [
    *(kind(8) for kind in (LogSoftmax, Topk, Softcap, MinP, Penalties, Bitmask)),
    *(kind(tokens) for kind in (Router, GroupedRouter) for tokens in (1, 512)),
]
