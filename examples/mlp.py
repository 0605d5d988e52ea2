"""A transformer's MLP block: Gemm with bias and GELU, then Gemm with bias. It has GPT-2's sizes."""

import math
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from infini import ops
from numpy.typing import NDArray

Array = NDArray[Any]
TOKENS, WIDTH, HIDDEN = 128, 768, 3072


def mlp(
    x: Array, up: ops.PackedWeight, up_bias: Array, down: ops.PackedWeight, down_bias: Array
) -> Array:
    hidden = np.empty((len(x), len(up_bias)), x.dtype)
    y = np.empty_like(x)
    ops.gemm(x, up, up_bias, activation="gelu_tanh", y=hidden)
    ops.gemm(hidden, down, down_bias, y=y)
    return y


def mlp_in_numpy(x: Array, up: Array, up_bias: Array, down: Array, down_bias: Array) -> Array:
    h = x @ up.T + up_bias
    h = h / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h * h * h)))
    return np.asarray(h @ down.T + down_bias)


def milliseconds(function: Callable[[], object]) -> float:
    time.sleep(0.3)  # Until the other library's threads have stopped spinning.
    return min(timeit.repeat(function, number=1, repeat=30)) * 1e3


def main() -> None:
    generator = np.random.default_rng(0)
    shapes = [(TOKENS, WIDTH), (HIDDEN, WIDTH), (HIDDEN,), (WIDTH, HIDDEN), (WIDTH,)]
    operands = [generator.standard_normal(shape, np.float32) for shape in shapes]
    for weight in operands[1::2]:
        weight /= math.sqrt(weight.shape[1])

    # The weights are [out, in], as checkpoints store them.
    packed: list[Any] = operands.copy()
    packed[1::2] = [ops.PackedWeight(weight, trans_b=True) for weight in operands[1::2]]

    exact = mlp_in_numpy(*(operand.astype(np.float64) for operand in operands))
    error = np.abs(mlp(*packed) - exact).max() / np.abs(exact).max()
    ours = milliseconds(lambda: mlp(*packed))
    theirs = milliseconds(lambda: mlp_in_numpy(*operands))

    print(f"MLP block in float32: {TOKENS} tokens, {WIDTH} -> {HIDDEN} -> {WIDTH}")
    print(f"ISA {ops.cpu_isa()}, {ops.num_threads()} threads")
    print(f"Relative error against float64: {error:.1e}")
    print(f"InfiniOps {ours:.2f} ms, NumPy {theirs:.2f} ms: {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
