"""The devices that tests run on, and how NumPy's buffers get there and back."""

import dataclasses
import importlib
import pathlib
import types

import numpy as np
from infini import ops

TORCH_NAMES = {"cpu": "cpu", "cambricon": "mlu", "ascend": "npu", "moore": "musa"}


@dataclasses.dataclass
class RawTensor:
    """An object with a tensor's attributes, which unlike PyTorch's may have negative strides."""

    address: int
    shape: tuple
    strides: tuple
    dtype: str
    platform: str = "cpu"
    index: int = 0

    def data_ptr(self):
        return self.address

    def stride(self):
        return self.strides

    @property
    def device(self):
        return types.SimpleNamespace(type=self.platform, index=self.index)


class Device:
    is_slow = False
    kinds = ()

    def __init__(self, platform):
        self.platform = platform
        self.description = platform

    def offers(self, need):
        return need in (self.platform, *self.kinds)


class Accelerator(Device):
    """Subclasses have allocate(size), address(memory) and free(memory), and move bytes with
    write(memory, offset, data) and read(memory, offset, size)."""

    def view(self, memory, offset, like):
        """The tensor with the geometry of the array `like`, `offset` bytes into `memory`."""
        strides = tuple(stride // like.itemsize for stride in like.strides)
        address = self.address(memory) + offset
        return RawTensor(address, like.shape, strides, like.dtype.name, self.platform)


class Hardware(Accelerator):
    """A real device, whose memory comes from PyTorch."""

    kinds = ("accelerator", "hardware")

    def __init__(self, platform):
        super().__init__(platform)
        self.torch = importlib.import_module("torch")
        self.name = torch_name(platform)

    def is_present(self):
        return hasattr(self.torch, self.name) and getattr(self.torch, self.name).is_available()

    def allocate(self, size):
        return self.torch.empty(size, dtype=self.torch.uint8, device=self.name)

    def write(self, memory, offset, data):
        memory[offset : offset + data.size].copy_(self.torch.from_numpy(data.copy()))

    def address(self, memory):
        return memory.data_ptr()

    def view(self, memory, offset, like):
        raw = super().view(memory, offset, like)
        is_narrowed = (self.name, raw.dtype) == ("mlu", "float64")  # torch_mlu stores float32.
        if like.size == 0 or min(raw.strides, default=0) < 0 or is_narrowed:
            return raw
        whole = memory[offset % like.itemsize :].view(getattr(self.torch, raw.dtype))
        return whole.as_strided(raw.shape, raw.strides, offset // like.itemsize)

    def finish(self):
        getattr(self.torch, self.name).synchronize()

    def read(self, memory, offset, size):
        return memory[offset : offset + size].cpu().numpy()

    def free(self, memory):
        pass


class Simulated(Accelerator):
    """The device of a stand-in SDK."""

    is_slow = True
    kinds = ("accelerator", "standin")

    def __init__(self, platform, sdk):
        super().__init__(platform)
        self.description = f"{platform} (stand-in)"
        self.standin = importlib.import_module("standins.standin").StandIn(sdk)

    def allocate(self, size):
        return self.standin.allocate(max(size, 1))

    def write(self, memory, offset, data):
        self.standin.upload(memory + offset, data)

    def address(self, memory):
        return memory

    def finish(self):
        self.standin.synchronize()
        assert self.standin.take_violations() == []

    def read(self, memory, offset, size):
        return self.standin.download(memory + offset, size)

    def free(self, memory):
        self.standin.free(memory)


def torch_name(platform):
    return TORCH_NAMES.get(platform, "cuda")


def loaded_standin_sdk():
    """The stand-in SDK that the package was linked with, if it was."""
    mapped = pathlib.Path("/proc/self/maps").read_text().splitlines()
    libraries = (pathlib.Path(line.split(maxsplit=5)[-1]) for line in mapped)
    return next((path.parent for path in libraries if path.name == "libstandin.so"), None)


def present():
    found = []
    for platform in dict.fromkeys(provider[1] for provider in ops.providers()):
        if platform == "cpu":
            found.append(Device(platform))
        elif sdk := loaded_standin_sdk():
            found.append(Simulated(platform, sdk))
        elif (hardware := Hardware(platform)).is_present():
            found.append(hardware)
    return found


def choose(names):
    """The devices with these names, or all. One that is named but absent is an error."""
    available = present()
    chosen = []
    for name in names or []:
        matches = [d for d in available if name in (d.platform, torch_name(d.platform))]
        if not matches:
            listed = ", ".join(device.platform for device in available)
            raise LookupError(f"device '{name}' is not built or not present; there is: {listed}")
        chosen += matches
    return chosen or available


def root_of(array):
    while isinstance(base := getattr(array, "base", None), np.ndarray) or hasattr(base, "base"):
        array = base
    return array


def pieces_of(root):
    """(offset, bytes) of a buffer: all of it, or each slice of one whose slices lie far apart."""
    flat = root.ravel(order="K")
    if flat.size == 0 or np.may_share_memory(flat, root):
        return [(0, flat.view(np.uint8))]
    return [(i * root.strides[0], part.reshape(-1).view(np.uint8)) for i, part in enumerate(root)]


@dataclasses.dataclass
class OnHost:
    """An argument that a runner leaves in the host's memory."""

    array: np.ndarray


class Mirror:
    """Device copies of the buffers under some arrays: views and aliases stay what they are."""

    def __init__(self, device):
        self.device = device
        self.buffers = {}

    def __enter__(self):
        return self

    def __call__(self, value):
        if isinstance(value, OnHost):
            return value.array
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if not isinstance(value, np.ndarray) or self.device.platform == "cpu":
            return value
        root = root_of(value)
        if id(root) not in self.buffers:
            self.buffers[id(root)] = (root, *self.upload(pieces_of(root)))
        memory = self.buffers[id(root)][2]
        return self.device.view(memory, value.ctypes.data - root.ctypes.data, value)

    def upload(self, pieces):
        memory = self.device.allocate(max(offset + data.size for offset, data in pieces))
        for offset, data in pieces:
            self.device.write(memory, offset, data)
        return pieces, memory

    def __exit__(self, *exception):
        """Copies every byte back, after an error too, so that tests see any stray write."""
        if self.device.platform != "cpu":
            self.device.finish()
        for _, pieces, memory in self.buffers.values():
            for offset, data in pieces:
                if data.flags.writeable:
                    data[:] = self.device.read(memory, offset, data.size)
            self.device.free(memory)
