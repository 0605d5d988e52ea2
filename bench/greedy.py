"""A bare greedy loop over a model of transformers, which is faster than its `generate`."""

from collections.abc import Iterator
from typing import Any

import torch


def tokens(model: Any, prompt: torch.Tensor) -> Iterator[int]:  # noqa: ANN401
    """On a GPU, each token waits for the device."""
    latest, cache = prompt[None], None
    while True:
        result = model(latest, cache=cache, logits_to_keep=1)
        latest, cache = result.logits.argmax(-1), result.cache
        yield int(latest)
