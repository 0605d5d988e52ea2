"""How a request's tokens are chosen, and when it ends."""

import dataclasses
from collections.abc import Mapping, Sequence

from infini.ops.llm.checks import as_tuple, refuse, require_integer, require_number

FLOAT32_MIN, FLOAT32_MAX = 2.0**-126, 3.4e38


@dataclasses.dataclass(frozen=True, kw_only=True)
class SamplingParams:
    """How tokens are sampled and when generation stops, with vLLM's names, defaults and ranges.

    Temperature 0 is greedy decoding.
    """

    # None runs to the end of the context.
    max_tokens: int | None = 16
    temperature: float = 1.0
    # 0 and -1 keep every token.
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    # None is the model's own, which is usually 1.
    repetition_penalty: float | None = None
    seed: int | None = None
    stop: str | Sequence[str] = ()
    stop_token_ids: Sequence[int] = ()
    ignore_eos: bool = False
    logit_bias: Mapping[int, float] | None = None

    def __post_init__(self) -> None:
        if self.max_tokens is not None:
            vars(self).update(max_tokens=require_integer("max_tokens", self.max_tokens, 1))
        if self.seed is not None:
            require_integer("seed", self.seed, -(2**63), 2**63 - 1)
        require_integer("top_k", self.top_k, -1)
        require_number("temperature", self.temperature, 0, FLOAT32_MAX, "0 or more")
        require_number("top_p", self.top_p, FLOAT32_MIN, 1, "more than 0, and at most 1")
        require_number("min_p", self.min_p, 0, 1, "0 to 1")
        require_number("presence_penalty", self.presence_penalty, -2, 2, "-2 to 2")
        require_number("frequency_penalty", self.frequency_penalty, -2, 2, "-2 to 2")
        if (penalty := self.repetition_penalty) is not None:
            require_number("repetition_penalty", penalty, FLOAT32_MIN, FLOAT32_MAX, "more than 0")
        if self.ignore_eos not in (True, False):
            refuse("ignore_eos", self.ignore_eos, "True or False")

        stop = (self.stop,) if isinstance(self.stop, str) else as_tuple("stop", self.stop)
        if not all(isinstance(text, str) and text for text in stop):
            refuse("stop", self.stop, "strings that are not empty")
        if not isinstance(self.logit_bias, Mapping | None):
            refuse("logit_bias", self.logit_bias, "a dict from token ids to numbers")
        for token, bias in (self.logit_bias or {}).items():
            require_number(f"logit_bias[{token!r}]", bias, -float("inf"), FLOAT32_MAX, "a number")
        # Copies, so that the caller's later edits can't get round the checks.
        vars(self).update(
            stop=stop,
            stop_token_ids=as_tuple("stop_token_ids", self.stop_token_ids),
            logit_bias=dict(self.logit_bias) if self.logit_bias else None,
        )
