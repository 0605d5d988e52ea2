"""Stand-ins for torch_mlu and torch_npu, whose tensors are on a stand-in's simulated device."""

import sys

import torch

from harness import devices


class PluginTensor(torch.Tensor):
    """A PyTorch tensor whose device and memory are those of a `RawTensor`."""

    @staticmethod
    def __new__(cls, raw, npu_format=2):
        dtype = getattr(torch, raw.dtype)
        geometry = torch.empty_strided(raw.shape, raw.strides, dtype=dtype, device="meta")
        tensor = cls._make_subclass(cls, geometry)
        tensor.raw, tensor.npu_format = raw, npu_format
        return tensor

    def data_ptr(self):
        return self.raw.address

    @property
    def device(self):
        device = self.raw.device
        device.type = devices.torch_name(self.raw.platform)
        return device


class Plugin:
    """Plays `torch.npu`, `torch_npu` and their current stream, or the same for `mlu`."""

    def __init__(self, platform, monkeypatch):
        name = devices.torch_name(platform)
        monkeypatch.setattr(torch, name, self, raising=False)
        monkeypatch.setitem(sys.modules, f"torch_{name}", self)
        # torch_npu's own launches wait on the host until somebody asks for a raw stream.
        self.host_queue = []

    def current_stream(self, device):
        return self

    mlu_stream = 0

    @property
    def npu_stream(self):
        while self.host_queue:
            self.host_queue.pop(0)()
        return 0

    @staticmethod
    def get_npu_format(tensor):
        return tensor.npu_format
