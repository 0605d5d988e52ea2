"""The engine decoding one stream, against transformers, on random weights that need no network."""

import itertools
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import gpu_targets
import gpu_timing
import greedy
import torch
import transformers
from infini.ops.llm import LLM, benchmark
from report import print_table

LLAMA_3_2_1B = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
PROMPT, NEW_TOKENS, REPEATS = 128, 64, 3


def stock_rate(model: Any) -> float:  # noqa: ANN401
    with torch.inference_mode():
        prompt = torch.arange(PROMPT, device=gpu_timing.DEVICE)
        tokens = itertools.islice(greedy.tokens(model, prompt), 1 + NEW_TOKENS)
        first, *_, last = (time.perf_counter() for _ in tokens)
    return NEW_TOKENS / (last - first)


def engine_rows(sizes: dict[str, int]) -> Iterator[list[str]]:
    """The best repetition counts, since the first captures graphs and loads kernels."""
    config = transformers.AutoConfig.for_model("llama", **sizes)
    with torch.device(gpu_timing.DEVICE):
        stock = transformers.AutoModelForCausalLM.from_config(config, dtype=gpu_timing.BF16).eval()
    theirs = max(stock_rate(stock) for _ in range(REPEATS))
    with tempfile.TemporaryDirectory() as folder:
        stock.save_pretrained(folder)
        for form in (None, "q4_0"):
            llm = LLM(
                folder, quantization=form, enable_prefix_caching=False, device=gpu_timing.DEVICE
            )
            ours = max(
                benchmark.decoding_rate(llm, NEW_TOKENS, depth=PROMPT) for _ in range(REPEATS)
            )
            if form is None:
                gpu_targets.ENGINE.figures.append(ours / theirs)
            yield [form or "bfloat16", f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}"]


def run() -> None:
    headings = ["Llama 3.2 1B's shape", "Tokens/s", "transformers, bfloat16", "Ratio"]
    print_table(headings, engine_rows(LLAMA_3_2_1B))
