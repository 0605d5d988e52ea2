"""Measures how far quantised models stray from the float32 one, in our hands and in llama.cpp's,
and writes the figures into the docs."""

import functools
import pathlib
import pydoc_data.topics
from collections.abc import Callable
from typing import Any

import llama_cpp
import numpy as np
import report
import torch
import transformers
from infini.ops.llm import LLM
from llama_cpp import files

PASSAGES, PASSAGE_TOKENS = 16, 512
LOGITS = llama_cpp.BIN / "logits"
HEADINGS = ["File", "llama.cpp", "InfiniOps", "Ratio", 'With `activations="float"`']


def passages() -> list[list[int]]:
    """From all over the Python language reference, which comes with Python."""
    text = "\n".join(pydoc_data.topics.topics.values())
    tokens = transformers.AutoTokenizer.from_pretrained(files.SMOLLM).encode(text, verbose=False)
    starts = np.linspace(0, len(tokens) - PASSAGE_TOKENS, PASSAGES, dtype=int)
    return [tokens[start : start + PASSAGE_TOKENS] for start in starts]


def their_logits(path: pathlib.Path, tokens: list[int]) -> Any:  # noqa: ANN401
    output = llama_cpp.run(LOGITS, path, *tokens)
    return np.frombuffer(output, np.float32).reshape(len(tokens), -1)


def contenders(recipe: str) -> list[Callable[[list[int]], Any]]:
    path = files.quantised(files.SMOLLM, recipe)
    ours = [LLM(path, activations=activations).logits for activations in ("int8", "float")]
    return [functools.partial(their_logits, path), *ours]


def divergence(expected: torch.Tensor, logits: Any) -> float:  # noqa: ANN401
    """In nats a token, from log-probabilities."""
    found = torch.tensor(logits).log_softmax(-1)
    return float(
        torch.nn.functional.kl_div(found, expected, reduction="batchmean", log_target=True)
    )


def main() -> None:
    llama_cpp.compile_against(llama_cpp.HERE / "logits.cc", LOGITS)
    exact = transformers.AutoModelForCausalLM.from_pretrained(files.SMOLLM, dtype=torch.float32)
    field = [contenders(recipe) for recipe in files.RECIPES]
    measured = []
    for tokens in passages():
        expected = exact(torch.tensor([tokens])).logits[0].log_softmax(-1)
        measured.append([[divergence(expected, run(tokens)) for run in row] for row in field])

    rows = [
        [recipe, f"{theirs:.5f}", f"{ours:.5f}", f"{ours / theirs:.3f}", f"{in_floats:.5f}"]
        for recipe, (theirs, ours, in_floats) in zip(
            files.RECIPES, np.mean(measured, 0), strict=True
        )
    ]
    report.print_table(HEADINGS, rows)
    report.publish("llm.md", "quality", report.table(HEADINGS, rows))


if __name__ == "__main__":
    with torch.inference_mode():
        main()
