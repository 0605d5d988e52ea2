"""A GPU, with PyTorch's memory and graphs. Operators follow PyTorch's current stream."""

import contextlib
import gc
import threading
from collections.abc import Iterator, Sequence

import ml_dtypes
import numpy as np
import torch
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.devices import Call
from numpy.typing import DTypeLike

CAPTURE_LOCK = threading.Lock()


@contextlib.contextmanager
def turn_to_capture() -> Iterator[None]:
    """A wait for the whole device, in any thread, ends a capture with an error. PyTorch begins
    each capture with one, and to drop a pack is another."""
    with CAPTURE_LOCK:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()


class TorchDevice:
    def __init__(self, name: str) -> None:
        try:
            device = torch.device(name)
            self.backend = torch.get_device_module(device)
        except RuntimeError as error:
            raise ValueError(f"device is {name!r}: {error}") from None
        count = self.backend.device_count()
        if (device.index or 0) >= count:
            raise ValueError(f"device is {name!r}, but PyTorch finds {count} of that kind")
        # With its index, so that it stays the same if the program chooses another.
        self.device = torch.empty(0, device=device).device

    def empty(self, shape: Sequence[int], dtype: DTypeLike) -> torch.Tensor:
        # Or a later step outside the caller's inference mode could not write to it.
        with torch.inference_mode(False):
            return torch.empty(
                shape, dtype=getattr(torch, np.dtype(dtype).name), device=self.device
            )

    def upload(self, array: Array) -> torch.Tensor:
        buffer = self.empty(array.shape, array.dtype)
        self.refresh(buffer, array)
        return buffer

    def refresh(self, buffer: torch.Tensor, array: Array) -> None:
        # PyTorch takes no read-only array, no negative stride, and not NumPy's bfloat16.
        bits = np.require(array, requirements=["C", "A", "W"]).view(f"i{array.itemsize}")
        if bits.size:
            buffer.copy_(torch.from_numpy(bits).view(buffer.dtype))

    def download(self, buffer: torch.Tensor) -> Array:
        if not buffer.numel():  # There is no copy to do the waiting.
            done = self.backend.Event()
            done.record(self.backend.current_stream(self.device))
            done.synchronize()
        is_bfloat16 = buffer.dtype == torch.bfloat16
        array: Array = (buffer.view(torch.int16) if is_bfloat16 else buffer).cpu().numpy()
        return array.view(ml_dtypes.bfloat16) if is_bfloat16 else array

    def capture(self, calls: Sequence[Call]) -> Call:
        graph = getattr(self.backend, f"{self.device.type.upper()}Graph")()
        # Other threads may go on using the device.
        options = {"stream": self.backend.Stream(self.device), "capture_error_mode": "thread_local"}
        with (
            turn_to_capture(),
            # In older releases, the first capture makes tensors that every later one writes to.
            torch.inference_mode(False),
            self.backend.device(self.device),
            self.backend.graph(graph, **options),
        ):
            for call in calls:
                call()
        replay: Call = graph.replay
        return replay
