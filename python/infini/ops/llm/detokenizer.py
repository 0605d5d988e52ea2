"""Turns new tokens into text, as far as the first stop string."""

from collections.abc import Sequence

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream


class Detokenizer:
    """A character may span tokens, and a token's spacing depends on those before it."""

    def __init__(self, tokenizer: Tokenizer | None, prompt: list[int], stop: Sequence[str]) -> None:
        self.tokenizer, self.prompt, self.stop = tokenizer, prompt, stop
        self.stream = DecodeStream(prompt, skip_special_tokens=True)
        self.text = ""
        # How much of the text's end may yet turn out to begin a stop string.
        self.unsure = max(map(len, stop), default=1) - 1

    @property
    def settled(self) -> str:
        return self.text[: max(len(self.text) - self.unsure, 0)]

    def append(self, token: int) -> bool:
        """Whether a stop string has come. The text then ends before it."""
        if self.tokenizer is None:
            return False
        text = self.text + self.decode(self.tokenizer, token)
        start = max(len(self.text) - self.unsure, 0)
        found = [at for stop in self.stop if (at := text.find(stop, start)) >= 0]
        self.text = text[: min(found)] if found else text
        return bool(found)

    def decode(self, tokenizer: Tokenizer, token: int) -> str:
        try:
            return self.stream.step(tokenizer, token) or ""
        except Exception:  # A stray byte has spoilt a run of them, of which some were given out.
            self.stream = DecodeStream(self.prompt, skip_special_tokens=True)
            return "\N{REPLACEMENT CHARACTER}" + (self.stream.step(tokenizer, token) or "")
