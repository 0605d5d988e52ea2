"""Measures the KL divergence of quantised GGUF files from float32, in InfiniOps and llama.cpp."""

import functools
import pathlib
from collections.abc import Callable
from typing import Any

import corpus
import llama_cpp
import numpy as np
import report
import torch
import transformers
from infini.ops.llm import LLM
from llama_cpp import files

PASSAGES, PASSAGE_TOKENS = 16, 512
LOGITS = llama_cpp.BIN / "logits"
HEADINGS = ["File", "llama.cpp", "InfiniOps", "InfiniOps / llama.cpp", 'With `activations="float"`']


def passages() -> list[list[int]]:
    tokens = corpus.tokens(files.SMOLLM)
    starts = np.linspace(0, len(tokens) - PASSAGE_TOKENS, PASSAGES, dtype=int)
    return [tokens[start : start + PASSAGE_TOKENS] for start in starts]


def their_logits(path: pathlib.Path, tokens: list[int]) -> Any:  # noqa: ANN401
    output = llama_cpp.run(LOGITS, path, *tokens)
    return np.frombuffer(output, np.float32).reshape(len(tokens), -1)


def logits_functions(recipe: str) -> list[Callable[[list[int]], Any]]:
    path = files.made(files.SMOLLM, recipe)
    ours = [LLM(path, activations=activations).logits for activations in ("int8", "float")]
    return [functools.partial(their_logits, path), *ours]


def divergence(expected: torch.Tensor, logits: Any) -> float:  # noqa: ANN401
    """In nats a token, from log-probabilities."""
    found = torch.tensor(logits).log_softmax(-1)
    return float(
        torch.nn.functional.kl_div(found, expected, reduction="batchmean", log_target=True)
    )


def main() -> None:
    llama_cpp.build()
    llama_cpp.compile_against(llama_cpp.BIN, "logits.cc", LOGITS, "-lllama", "-lggml")
    exact = transformers.AutoModelForCausalLM.from_pretrained(files.SMOLLM, dtype=torch.float32)
    functions = [logits_functions(recipe) for recipe in files.RECIPES]
    measured = []
    for tokens in passages():
        expected = exact(torch.tensor([tokens])).logits[0].log_softmax(-1)
        measured.append([[divergence(expected, run(tokens)) for run in row] for row in functions])

    rows = [
        [recipe, f"{theirs:.5f}", f"{ours:.5f}", f"{ours / theirs:.3f}", f"{in_floats:.5f}"]
        for recipe, (theirs, ours, in_floats) in zip(
            files.RECIPES, np.mean(measured, 0), strict=True
        )
    ]
    report.publish_figures("gguf quality", report.table(HEADINGS, rows))


if __name__ == "__main__":
    with torch.inference_mode():
        main()
