"""Times a model as `llama-bench -p P -n N` does."""

import time

import numpy as np
from infini.ops.llm.model import Model
from infini.ops.llm.runner import Context


def tokens_per_second(model: Model, prompt_tokens: int, new_tokens: int) -> tuple[float, float]:
    """In a prompt, and in decoding. Each is warmed up, and takes random tokens from position 0."""
    spec = model.architecture
    for count in (prompt_tokens, new_tokens):
        if not 0 < count <= spec.context:
            raise ValueError(f"can't time {count} tokens; expected 1 to {spec.context}")
    context = Context(model, max(prompt_tokens, new_tokens))
    random = np.random.default_rng(0)
    prompt, new = (
        random.integers(0, spec.vocabulary, n).tolist() for n in (prompt_tokens, new_tokens)
    )

    def prefill(tokens: list[int]) -> float:
        context.clear()
        start = time.perf_counter()
        context.extend(tokens)
        return len(tokens) / (time.perf_counter() - start)

    def decode(tokens: list[int]) -> float:
        context.clear()
        start = time.perf_counter()
        for token in tokens:
            context.append(token)
        return len(tokens) / (time.perf_counter() - start)

    prefill(prompt)
    prefill_rate = prefill(prompt)
    decode(new[:1])
    return prefill_rate, decode(new)
