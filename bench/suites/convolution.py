"""The convolutions of speech, vision and state-space models."""

import dataclasses
import functools
import math
from typing import Any

from case import Calls, Case, Work, tensor


@dataclasses.dataclass(frozen=True)
class Convolution(Case):
    name: str
    input: tuple[int, ...]
    weight: tuple[int, ...]
    stride: int
    padding: int
    dtype: str = "float32"
    group = "Convolutions"

    def __str__(self) -> str:
        return f"{self.name}, {'×'.join(map(str, self.input))} {self.dtype}"

    def rate(self, seconds: float) -> str:
        return f"{self.work().flops / seconds / 1e9:.1f} GFLOP/s"

    def output(self) -> tuple[int, ...]:
        axes = zip(self.input[2:], self.weight[2:], strict=True)
        sizes = ((size + 2 * self.padding - taps) // self.stride + 1 for size, taps in axes)
        return self.input[0], self.weight[0], *sizes

    def work(self) -> Work:
        return Work(flops=2 * math.prod(self.output()) * math.prod(self.weight[1:]))

    def call_of(self, library: Any, *out: object) -> Calls:  # noqa: ANN401
        rank = len(self.input) - 2
        tensors = (
            tensor(self.dtype, *shape) for shape in (self.input, self.weight, self.weight[:1])
        )
        settings = ([value] * rank for value in (self.stride, self.padding, 1))
        function = getattr(library, f"conv{rank}d")
        return [
            functools.partial(function, *tensors, *settings, self.input[1] // self.weight[1], *out)
        ]

    def infiniops(self) -> Calls:
        from infini import ops

        return self.call_of(ops, tensor(self.dtype, *self.output()))

    def pytorch(self) -> Calls:
        import torch

        return self.call_of(torch)


class ResNet(Convolution):
    group = "ResNet's 3×3 convolutions"


CASES = [
    *(
        Convolution(
            f"Whisper {size}, layer {stride}", (1, inputs, 3000), (width, inputs, 3), stride, 1
        )
        for size, width in (("tiny", 384), ("small", 768))
        for stride, inputs in ((1, 80), (2, width))
    ),
    Convolution("ViT-B/16 patches", (1, 3, 224, 224), (768, 3, 16, 16), 16, 0),
    Convolution("ViT-L/14 patches", (4, 3, 336, 336), (1024, 3, 14, 14), 14, 0),
    Convolution("Causal depthwise", (1, 1536, 512), (1536, 1, 4), 1, 3),
    Convolution("Causal depthwise", (4, 4096, 32), (4096, 1, 4), 1, 3),
    Convolution("Causal depthwise", (1, 4096, 2048), (4096, 1, 4), 1, 3, "bfloat16"),
    *(
        ResNet("3×3", (batch, channels, size, size), (channels, channels, 3, 3), 1, 1)
        for channels, size in ((64, 56), (128, 28), (256, 14), (512, 7))
        for batch in (1, 8)
    ),
]
