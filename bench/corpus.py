"""English text that needs no download: the language reference that comes with Python."""

import pydoc_data.topics

import transformers

TEXT = "\n".join(pydoc_data.topics.topics.values())


def tokens(checkpoint: str) -> list[int]:
    return list(transformers.AutoTokenizer.from_pretrained(checkpoint).encode(TEXT, verbose=False))
