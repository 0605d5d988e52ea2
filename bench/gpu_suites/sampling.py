"""Sampling, against the PyTorch that serving engines use for it."""

from collections.abc import Iterator

import torch
from gpu_timing import BF16, F32, device_seconds, name_of
from infini import ops
from report import print_table

VOCABULARY = 128256


def torch_sample(logits: torch.Tensor, top_k: int, top_p: float) -> torch.Tensor:
    tokens = None
    if top_k:
        logits, tokens = logits.topk(top_k)
    elif top_p < 1:
        logits, tokens = logits.sort(descending=True)
    odds = logits.softmax(-1, dtype=F32)
    if top_p < 1:
        odds.masked_fill_(odds.cumsum(-1) - odds >= top_p, 0)
    # Dividing by exponential noise, unlike `multinomial`, never waits for the device.
    picked = odds.div_(torch.empty_like(odds).exponential_()).argmax(-1, keepdim=True)
    return picked if tokens is None else tokens.gather(-1, picked)


def table_row(dtype: torch.dtype, rows: int, top_k: int, top_p: float) -> list[str]:
    out = torch.empty(rows, dtype=torch.int64, device="cuda")
    ours, theirs = device_seconds(
        [
            lambda x: ops.top_k_top_p_sampling_from_logits(x, top_k, top_p, 1, 0, None, out),
            lambda x: torch_sample(x, top_k, top_p),
        ],
        dtype,
        (rows, VOCABULARY),
    )
    label = [name_of(dtype), f"{rows}×{VOCABULARY}", str(top_k or "all"), str(top_p)]
    return [*label, f"{ours * 1e6:.1f}", f"{theirs / ours:.2f}"]


def table_rows() -> Iterator[list[str]]:
    for dtype in (F32, BF16):
        for rows in (1, 32, 256):
            for top_k, top_p in ((0, 1.0), (50, 0.9), (0, 0.9)):
                yield table_row(dtype, rows, top_k, top_p)


def run() -> None:
    print_table(["dtype", "Logits", "top_k", "top_p", "µs", "Ratio"], table_rows())
