"""An MLP block sharded over processes, which may be on several machines:

    torchrun --standalone --nproc-per-node 2 examples/sharded_mlp.py

Each rank takes some columns of the first product and the same rows of the second, so that one
all-reduce is all that they exchange.
"""

import torch
from infini import ops
from torch import Tensor, distributed

TOKENS, WIDTH, HIDDEN = 16, 768, 3072


def partial_mlp(
    x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor | None
) -> Tensor:
    """The weights are [in, out]. The result is float32, so that shares add up without rounding."""
    hidden = x.new_empty(len(x), up.shape[1])
    y = torch.empty(len(x), down.shape[1], dtype=torch.float32)
    ops.gemm(x, up, up_bias, activation="gelu_tanh", y=hidden)
    ops.gemm(hidden, down, None if down_bias is None else down_bias.float(), y=y)
    return y


def sharded_mlp(x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor) -> Tensor:
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    mine = slice(len(down) * rank // ranks, len(down) * (rank + 1) // ranks)
    # The shards are views, and `up`'s is strided. One rank adds the last bias.
    y = partial_mlp(x, up[:, mine], up_bias[mine], down[mine], down_bias if rank == 0 else None)
    distributed.all_reduce(y)
    return y


def main() -> None:
    distributed.init_process_group("gloo")
    torch.manual_seed(0)  # Stands in for a checkpoint that every rank maps.
    operands = [
        torch.randn(TOKENS, WIDTH),
        torch.randn(WIDTH, HIDDEN) / WIDTH**0.5,
        torch.randn(HIDDEN),
        torch.randn(HIDDEN, WIDTH) / HIDDEN**0.5,
        torch.randn(WIDTH),
    ]
    operands = [operand.bfloat16() for operand in operands]
    y = sharded_mlp(*operands)
    if distributed.get_rank() == 0:
        whole = partial_mlp(*operands)
        error = (y - whole).abs().max() / whole.abs().max()
        print(f"{distributed.get_world_size()} ranks; difference from one process: {error:.1e}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
