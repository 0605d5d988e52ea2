"""One case of the CPU benchmark. Each library is imported only in the process that runs it."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

# The calls of one round, which are timed together. Empty if a library doesn't run the case.
Calls = list[Callable[[], object]]


@dataclasses.dataclass(frozen=True)
class Work:
    """The least that one call must do, for comparing it with the machine's limits."""

    flops: int = 0
    in_float64: bool = False
    bytes_read: int = 0
    # How many such reads a round makes of different memory.
    buffers: int = 1
    int8_operations: int = 0


class Case:
    """Subclasses are frozen dataclasses whose `str` names the case."""

    group: str

    def infiniops(self) -> Calls:
        raise NotImplementedError

    def pytorch(self) -> Calls:
        return []

    def numpy(self) -> Calls:
        return []

    def onnxruntime(self) -> Calls:
        return []

    def llama_cpp(self, repacked: bool) -> Calls:
        return []

    def work(self) -> Work:
        return Work()

    def rate(self, seconds: float) -> str:
        return f"{seconds * 1e6:,.1f} µs"


def element_bytes(dtype: str) -> int:
    return int(dtype[-2:]) // 8


@functools.lru_cache(maxsize=4)
def random(*shape: int) -> Any:  # noqa: ANN401
    """Float32 values, the same for every library. Callers copy them."""
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def tensor(dtype: str, *shape: int) -> Any:  # noqa: ANN401
    import torch

    return torch.tensor(random(*shape), dtype=getattr(torch, dtype))


def array(dtype: str, *shape: int) -> Any:  # noqa: ANN401
    return random(*shape).astype(dtype)
