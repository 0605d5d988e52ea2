"""The gated activations, and the operators that mostly move data. All in bfloat16."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import gpu_targets
import gpu_timing
import torch
from gpu_timing import Call
from infini import ops
from report import print_table
from torch import Tensor
from torch.nn import functional

# Those of Llama 3 8B.
WIDTH, HIDDEN, HEADS, KEY_HEADS, HEAD = 4096, 14336, 32, 8, 128
# Enough rows for every token to have its own.
ROWS, PAGE = 32768, 16


class Case(NamedTuple):
    name: str
    bytes_per_token: int
    make_operands: Callable[[], Sequence[Tensor]]
    ours: Call
    theirs: Call
    target: gpu_targets.Target | None = None


def normal(*shape: int) -> Tensor:
    return gpu_timing.normal(shape)


def indices(count: int) -> Tensor:
    return torch.randperm(ROWS, device=gpu_timing.DEVICE)[:count].clone()


def rotate(positions: Tensor, query: Tensor, key: Tensor, table: Tensor) -> None:
    cos, sin = table[positions, None].chunk(2, -1)
    for heads in (query, key):
        x, y = heads.chunk(2, -1)
        torch.cat([x * cos - y * sin, y * cos + x * sin], -1, out=heads)


def write_caches(key: Tensor, value: Tensor, slots: Tensor, *caches: Tensor) -> None:
    for source, cache in zip((key, value), caches, strict=True):
        cache.flatten(0, 1).index_copy_(0, slots, source)


def cases(tokens: int) -> Iterator[Case]:
    def gated_operands() -> list[Tensor]:
        return [normal(tokens, 2 * HIDDEN), normal(tokens, HIDDEN)]

    yield Case(
        "silu_and_mul",
        6 * HIDDEN,
        gated_operands,
        ops.silu_and_mul,
        lambda x, out: torch.mul(functional.silu(x[:, :HIDDEN]), x[:, HIDDEN:], out=out),
        gpu_targets.GATES,
    )
    yield Case(
        "gelu_and_mul",
        6 * HIDDEN,
        gated_operands,
        lambda x, out: ops.gelu_and_mul(x, "none", out),
        lambda x, out: torch.mul(functional.gelu(x[:, :HIDDEN]), x[:, HIDDEN:], out=out),
        gpu_targets.GATES,
    )
    yield Case(
        "cast, to float32",
        6 * WIDTH,
        lambda: [normal(tokens, WIDTH), normal(tokens, WIDTH).float()],
        ops.cast,
        lambda x, out: out.copy_(x),
    )
    yield Case(
        "cat",
        4 * WIDTH,
        lambda: [normal(tokens, WIDTH // 2), normal(tokens, WIDTH // 2), normal(tokens, WIDTH)],
        lambda x, y, out: ops.cat([x, y], 1, out),
        lambda x, y, out: torch.cat([x, y], 1, out=out),
    )
    yield Case(
        "embedding",
        4 * WIDTH,
        lambda: [indices(tokens), normal(ROWS, WIDTH), normal(tokens, WIDTH)],
        ops.embedding,
        lambda chosen, weight, out: torch.index_select(weight, 0, chosen, out=out),
    )
    yield Case(
        "rotary_embedding",
        4 * (HEADS + KEY_HEADS) * HEAD,
        lambda: [
            indices(tokens),
            *(normal(tokens, heads, HEAD) for heads in (HEADS, KEY_HEADS)),
            normal(ROWS, HEAD),
        ],
        lambda at, query, key, table: ops.rotary_embedding(at, query, key, table, HEAD, True),
        rotate,
        gpu_targets.ROTARY,
    )
    one = torch.ones(1, device=gpu_timing.DEVICE)
    yield Case(
        "reshape_and_cache_flash",
        8 * KEY_HEADS * HEAD,
        lambda: [
            *normal(2, tokens, KEY_HEADS, HEAD),
            indices(tokens),
            *normal(2, ROWS // PAGE, PAGE, KEY_HEADS, HEAD),
        ],
        lambda k, v, slots, keys, values: ops.reshape_and_cache_flash(
            k, v, slots, one, one, "auto", keys, values
        ),
        write_caches,
    )


def token_rows(tokens: int, counts: bool) -> Iterator[list[str]]:
    for case in cases(tokens):
        ours, theirs = gpu_timing.device_seconds_on([case.ours, case.theirs], case.make_operands)
        fraction = tokens * case.bytes_per_token / ours / gpu_timing.copy_bandwidth()
        if counts and case.target:
            case.target.figures.append(fraction)
        yield [
            case.name,
            str(tokens),
            f"{ours * 1e6:.1f}",
            f"{fraction:.0%}",
            f"{theirs / ours:.2f}",
        ]


def rows() -> Iterator[list[str]]:
    for tokens, counts in ((1, False), (32, False), (16384, True)):
        yield from token_rows(tokens, counts)


def run() -> None:
    print_table(["Operator", "Tokens", "µs", "Of copy", "Ratio"], rows())
