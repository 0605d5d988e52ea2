"""One interface to both APIs of the package `tokenizers`.

Version 1.0 changed nearly every class, and transformers still requires an earlier one. All of them
read the same tokenizer.json, so we describe and edit a tokenizer in that form alone.
"""

import functools
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import tokenizers

VERSION = tokenizers.__version__
IS_BEFORE_1 = VERSION.startswith("0.")
SPACE = "▁"

Json = dict[str, Any]


class Tokenizer:
    """The tokenizer that the text of a tokenizer.json describes, with any further added tokens."""

    def __init__(self, description: str, added: Sequence[tokenizers.AddedToken] = ()) -> None:
        self.description, self.added = description, added
        try:
            parsed: Any = tokenizers.Tokenizer.from_str(description)
            parsed.add_tokens(list(added))
            self.inner = parsed if IS_BEFORE_1 else parsed.compile()
        except Exception as error:  # The package raises nothing narrower.
            # The position is in our description, not in the user's file.
            raise ValueError(re.sub(r" at line \d+ column \d+", "", str(error))) from None
        self.encode, self.decode = self.inner.encode, self.inner.decode
        self.id_to_token, self.get_vocab_size = self.inner.id_to_token, self.inner.get_vocab_size
        by_id = self.inner.get_added_tokens_decoder() if IS_BEFORE_1 else self.inner.added_tokens
        self.special_tokens = {index: token for index, token in by_id.items() if token.special}
        self.added_ids = {token.content: index for index, token in by_id.items()}

    def token_to_id(self, token: str) -> int | None:
        """Version 1.0 itself knows an added token only by its normalised spelling."""
        index: int | None = self.added_ids.get(token, self.inner.token_to_id(token))
        return index

    def unknown_id(self) -> int | None:
        """The token for text that the vocabulary can't spell."""
        model = json.loads(self.description)["model"]
        spelling = model.get("unk_token")
        return self.token_to_id(spelling) if spelling else model.get("unk_id")

    def encode_as_plain_text(self, text: str) -> list[int]:
        """Adds no special tokens, and does not look for their spellings.

        Before version 1.0 that is a lasting setting, so use a tokenizer for this alone.
        """
        if IS_BEFORE_1:
            self.inner.encode_special_tokens = True
            return list(self.encode(text, add_special_tokens=False).ids)
        return list(self.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def decode_stream(self, prompt: list[int]) -> Callable[[int], str | None]:
        """A function from each token after the prompt to the text that it completes."""
        if IS_BEFORE_1:
            stream = tokenizers.decoders.DecodeStream(prompt, skip_special_tokens=True)
            return functools.partial(stream.step, self.inner)
        step: Callable[[int], str | None] = self.inner.decode_stream(prompt, True).step
        return step


def sentencepiece_decoder(strips_first_space: bool) -> Json:
    steps = [
        {"type": "Replace", "pattern": {"String": SPACE}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": int(strips_first_space), "stop": 0},
    ]
    return {"type": "Sequence", "decoders": steps}
