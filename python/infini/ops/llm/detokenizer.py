"""Turns new tokens into text, as far as the first stop string."""

from collections.abc import Sequence

from infini.ops.llm.tokenizer import Tokenizer

BROKEN = "\N{REPLACEMENT CHARACTER}"


class Detokenizer:
    """A character may span tokens, and a token's spacing depends on those before it."""

    def __init__(self, tokenizer: Tokenizer | None, prompt: list[int], stop: Sequence[str]) -> None:
        self.tokenizer, self.prompt, self.stop = tokenizer, prompt, stop
        self.begin()
        self.text = ""
        # How much of the text's end may yet turn out to begin a stop string.
        self.unsure = max(map(len, stop), default=1) - 1

    def begin(self) -> None:
        if self.tokenizer is not None:
            self.stream, self.is_first = self.tokenizer.decode_stream(self.prompt), True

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
            return self.step(tokenizer, token)
        except Exception:  # A stray byte has spoilt a run of them, of which some were given out.
            self.begin()
            return BROKEN + self.step(tokenizer, token)

    def step(self, tokenizer: Tokenizer, token: int) -> str:
        piece: str = self.stream(token) or ""
        if not piece or not self.is_first:
            return piece
        self.is_first = False
        if not tokenizer.decode(self.prompt).endswith(BROKEN):
            return piece
        # The stream repeats such a prompt, whose last 3 tokens may be the start of a character.
        readings = (tokenizer.decode(self.prompt[:end]) for end in (None, -1, -2, -3))
        return piece[max(common_length(piece, text) for text in readings) :]


def common_length(text: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differences, min(len(text), len(other)))
