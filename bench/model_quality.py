"""Measures what `accelerate`'s quantisation saves in memory and costs in accuracy."""

import copy
from typing import Any

import corpus
import models
import report
import torch
from infini.ops.torch import accelerate
from torch import Tensor

DECODER, ENCODER = models.CASES[1], models.CASES[2]
PASSAGES, PASSAGE_TOKENS = 8, 256
HEADINGS = ["Format", "Activations", "Weights", "Perplexity", "KL divergence", "Same top token"]
HEADINGS += ["MiniLM's lowest cosine similarity"]
SETTINGS = [(name, mode) for name in ("q8_0", "q4_0") for mode in ("float", "int8")]


def passages() -> Tensor:
    rows = torch.split(torch.tensor(corpus.tokens(DECODER.checkpoint)), PASSAGE_TOKENS)[:-1]
    return torch.stack(rows[:: len(rows) // PASSAGES][:PASSAGES])


def megabytes(model: Any) -> float:  # noqa: ANN401
    weights = model.parameters()
    return sum((w.key.matrix.pack if hasattr(w, "key") else w).nbytes for w in weights) / 1e6


def sentence_vectors(model: Any) -> Any:  # noqa: ANN401
    return (model(**ENCODER.inputs)[0] * ENCODER.inputs["attention_mask"][..., None]).sum(1)


def main() -> None:
    torch.set_grad_enabled(False)
    tokens, stock = passages(), (DECODER.load(), ENCODER.load())
    exact, vectors = stock[0](tokens).logits.log_softmax(-1), sentence_vectors(stock[1])
    rows = []
    for name, mode in [(None, "float"), *SETTINGS]:
        decoder, encoder = (
            accelerate(copy.deepcopy(one), quantization=name, activations=mode) for one in stock
        )
        ours = decoder(tokens).logits.log_softmax(-1)
        perplexity = (-ours[:, :-1].gather(2, tokens[:, 1:, None]).mean()).exp()
        divergence = (exact.exp() * (exact - ours)).sum(-1).mean().abs()
        same = (ours.argmax(-1) == exact.argmax(-1)).float().mean()
        cosine = torch.cosine_similarity(sentence_vectors(encoder), vectors).min()
        figures = f"{perplexity:.2f}", f"{divergence:.4f}", f"{same:.1%}", f"{cosine:.4f}"
        rows.append(
            [f"`{name}`" if name else "float32", mode, f"{megabytes(decoder):.0f} MB", *figures]
        )
    report.publish_figures("model quality", report.table(HEADINGS, rows))


if __name__ == "__main__":
    main()
