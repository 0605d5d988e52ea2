"""Where a model's tensors are: all that the engine needs of a device but the operators."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import Array
from numpy.typing import DTypeLike

# A tensor in a device's memory. It has `shape`, and is sliced, assigned to, reshaped and has its
# axes swapped as a NumPy array is.
Buffer = Any
Call = Callable[[], object]
# What PyTorch calls the platforms that run models.
PLATFORM_KINDS = {"cpu": "cpu", "moore": "musa"} | dict.fromkeys(
    ("nvidia", "iluvatar", "metax", "hygon"), "cuda"
)


@runtime_checkable
class Device(Protocol):
    def empty(self, shape: Sequence[int], dtype: DTypeLike) -> Buffer: ...

    def upload(self, array: Array) -> Buffer:
        """A buffer with its values. On the host, that is the array itself."""

    def refresh(self, buffer: Buffer, array: Array) -> None:
        """Brings what `upload` gave up to date with the array, after the calls so far."""

    def download(self, buffer: Buffer) -> Array:
        """Its values after the calls so far. On the host, that is the buffer itself.

        It waits for them even if there are no values, as the next step may be on another stream.
        """

    def capture(self, calls: Sequence[Call]) -> Call:
        """Records them without running them, and gives a call that runs them all."""


class Host:
    def empty(self, shape: Sequence[int], dtype: DTypeLike) -> Buffer:
        return np.empty(shape, dtype)

    def upload(self, array: Array) -> Buffer:
        return array

    def refresh(self, buffer: Buffer, array: Array) -> None:
        pass

    def download(self, buffer: Array) -> Array:
        return buffer

    def capture(self, calls: Sequence[Call]) -> Call:
        return lambda: [call() for call in calls]


HOST = Host()


def find(device: object) -> Device:
    """By PyTorch's name for it, or its `torch.device`."""
    if isinstance(device, Device):
        return device
    name = str(device)
    kind = name.partition(":")[0]
    if kind not in ("cpu", "cuda", "musa"):
        raise ValueError(f"device is {device!r}; expected cpu, cuda or musa, as in 'cuda:1'")
    platforms = {platform for _, platform, _, _ in ops.providers()}
    if not any(PLATFORM_KINDS.get(platform) == kind for platform in platforms):
        built = " and ".join(sorted(platforms))
        raise ValueError(f"device is {name!r}, but this build of InfiniOps is for {built}")
    if kind == "cpu":
        return HOST
    try:
        from infini.ops.llm.torch_device import TorchDevice
    except ModuleNotFoundError as error:
        raise ValueError(f"device is {name!r}, which needs PyTorch: {error}") from None
    return TorchDevice(name)


def upload_as(device: Device, array: Array, dtype: np.dtype[Any]) -> Buffer:
    buffer = device.upload(array)
    if array.dtype == dtype:
        return buffer
    converted = device.empty(array.shape, dtype)
    ops.cast(buffer, converted)
    return converted
