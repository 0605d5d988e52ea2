"""Times the engine on random tokens, as llama-bench does, but with scheduling and sampling."""

import time

import numpy as np
from infini.ops.llm.checks import require_integer
from infini.ops.llm.engine import LLM
from infini.ops.llm.params import SamplingParams

RANDOM = np.random.default_rng(0)


def random_prompts(llm: LLM, count: int, length: int) -> list[list[int]]:
    """New ones each time, which the prefix cache has not seen."""
    vocabulary = llm.model.architecture.vocabulary
    return [RANDOM.integers(0, vocabulary, length).tolist() for _ in range(count)]


def prompt_rate(llm: LLM, tokens: int) -> float:
    """Tokens a second in a prompt, after one to warm up."""
    require_integer("the prompt's length", tokens, 1, llm.max_model_len)
    for prompt in random_prompts(llm, 2, min(tokens, llm.max_model_len - 1)):
        start = time.perf_counter()
        llm.generate([prompt], SamplingParams(max_tokens=1, temperature=0))
    return len(prompt) / (time.perf_counter() - start)


def decoding_rate(llm: LLM, tokens: int, streams: int = 1, depth: int = 1) -> float:
    """Tokens a second over all streams, each of which begins with a prompt of `depth` tokens."""
    scheduler = llm.loop.scheduler
    require_integer("the number of new tokens", tokens, 1, llm.max_model_len)
    require_integer("streams", streams, 1, min(scheduler.max_requests, scheduler.max_tokens))
    require_integer("depth", depth, 1, llm.max_model_len - 2)
    params = SamplingParams(max_tokens=None, temperature=0, ignore_eos=True)
    requests = [llm.request(prompt, params) for prompt in random_prompts(llm, streams, depth)]

    def count() -> int:
        return sum(len(request.logprobs) for request in requests)

    with llm.loop.serving(requests):
        while not requests[-1].logprobs:
            llm.loop.step_for(requests[-1])
        before, start = count(), time.perf_counter()
        for _ in range(tokens):
            llm.loop.step_for(requests[-1])
        return (count() - before) / (time.perf_counter() - start)
