"""Times calls on an NVIDIA GPU.

Device times are medians over replays of a CUDA graph, between CUDA events, with the libraries
alternating. Each graph cycles through enough copies of the operands to overflow the L2 cache.
"""

import functools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

Call = Callable[..., object]
Shape = tuple[int, ...]
DEVICE = "cuda"
WORKING_SET_BYTES = 256 << 20
BF16, F16, F32 = torch.bfloat16, torch.float16, torch.float32


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def normal(shape: Shape, dtype: torch.dtype = BF16) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device=DEVICE)


def device_seconds(calls: Sequence[Call], dtype: torch.dtype, *shapes: Shape) -> list[float]:
    """The time of each call on random tensors of these shapes."""
    return device_seconds_on(calls, lambda: [normal(shape, dtype) for shape in shapes])


def device_seconds_on(
    calls: Sequence[Call], make_operands: Callable[[], Sequence[Any]]
) -> list[float]:
    """The time of each call on tensors or packed weights, of which that function makes new ones."""
    sets = [make_operands()]
    copies = min(-(-WORKING_SET_BYTES // sum(tensor.nbytes for tensor in sets[0])), 64)
    sets += [make_operands() for _ in range(copies - 1)]
    sets *= -(-8 // copies)
    graphs = []
    for call in calls:
        call(*sets[0])
        graphs.append(torch.cuda.CUDAGraph())
        with torch.cuda.graph(graphs[-1]):
            for operands in sets:
                call(*operands)

    def replay(graph: torch.cuda.CUDAGraph) -> float:
        start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
        graph.replay()  # Keeps the device busy while the timed one is queued.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / len(sets)

    samples: list[list[float]] = [[] for _ in graphs]
    for run in range(4 * len(graphs) ** 2):
        # The order shifts, as whoever runs after a hot kernel gets a slower clock.
        which = (run + run // len(graphs)) % len(graphs)
        samples[which].append(replay(graphs[which]))
    return [statistics.median(times) for times in samples]


def host_microseconds(call: Call) -> float:
    """Few enough calls at a time that the queue never fills."""
    samples = []
    for _ in range(30):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(200):
            call()
        samples.append((time.perf_counter() - start) / 200 * 1e6)
    return statistics.median(samples)


@functools.cache
def copy_bandwidth() -> float:
    """Bytes read and written a second. Not in a graph, where a slower engine does the copying."""
    source, target = (torch.randn(1 << 28, device="cuda") for _ in range(2))
    events = [torch.Event("cuda", enable_timing=True) for _ in range(20)]
    for event in events:
        target.copy_(source)
        event.record()
    torch.cuda.synchronize()
    milliseconds = statistics.median(map(torch.Event.elapsed_time, events, events[1:]))
    return 2 * source.nbytes / milliseconds * 1e3
