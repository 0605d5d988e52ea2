"""A prompt on its way to an answer."""

import dataclasses
import secrets

from infini.ops.llm.detokenizer import Detokenizer
from infini.ops.llm.params import SamplingParams
from infini.ops.llm.tokenizer import Tokenizer


@dataclasses.dataclass(frozen=True)
class Result:
    """The output for one prompt."""

    # Without special tokens, or the token or string that ended it. Empty if there is no tokenizer.
    text: str
    # With the token that ended it.
    token_ids: list[int]
    # For each new token, from the raw logits: before the bias, the penalties and the temperature.
    logprobs: list[float]
    # "stop" or "length".
    finish_reason: str
    prompt_token_ids: list[int] = dataclasses.field(repr=False)
    # How many of the prompt's tokens were found in the prefix cache.
    num_cached_tokens: int = dataclasses.field(compare=False)


class Request:
    def __init__(
        self,
        prompt: list[int],
        params: SamplingParams,
        max_tokens: int,
        end_tokens: frozenset[int],
        tokenizer: Tokenizer | None,
    ) -> None:
        self.prompt, self.params, self.max_tokens = prompt, params, max_tokens
        self.end_tokens, self.tokenizer = end_tokens, tokenizer
        self.seed = secrets.randbits(63) if params.seed is None else params.seed
        # As in `Result`, or "abort" or "nan". It is set last, when all else is final.
        self.finish_reason = ""
        self.restart()

    def restart(self) -> None:
        self.tokens = list(self.prompt)
        self.logprobs: list[float] = []
        self.detokenizer = Detokenizer(self.tokenizer, self.prompt, self.params.stop)
        # The scheduler's: how many tokens are in the cache, and how many it found there.
        self.computed = self.cached = 0
        self.pages: list[int] = []
        self.hashes: list[bytes] = []

    @property
    def output(self) -> list[int]:
        return self.tokens[len(self.prompt) :]

    def append(self, token: int, logprob: float) -> None:
        if token < 0:
            self.finish_reason = "nan"
            return
        self.tokens.append(token)
        self.logprobs.append(logprob)
        if token in self.end_tokens or self.detokenizer.append(token):
            self.finish_reason = "stop"
        elif len(self.logprobs) == self.max_tokens:
            self.finish_reason = "length"

    def result(self) -> Result:
        text, reason = self.detokenizer.text, self.finish_reason
        return Result(text, self.output, self.logprobs, reason, self.prompt, self.cached)
