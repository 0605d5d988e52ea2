"""The memory of the paged cache of keys and values."""

import math

import numpy as np
from infini import ops
from infini.ops.llm.architectures import Architecture
from infini.ops.llm.devices import HOST, Buffer, Device

FLOAT_FORMATS = ("float32", "bfloat16", "float16")
FORMATS = (*FLOAT_FORMATS, "fp8", "fp8_e4m3", "fp8_e5m2")


class Cache:
    """For each layer, keys and values [pages, page_size, key_heads, head_size]."""

    def __init__(self, spec: Architecture, page_size: int, format: str, device: Device) -> None:
        self.page_size, self.capacity, self.device = page_size, 0, device
        self.dtype = np.dtype(format if format in FLOAT_FORMATS else np.uint8)
        self.page_shape = (spec.key_heads, page_size, spec.head_size)
        self.page_bytes = 2 * spec.layers * math.prod(self.page_shape) * self.dtype.itemsize
        self.keys = [self.allocate(0) for _ in range(spec.layers)]
        self.values = [self.allocate(0) for _ in range(spec.layers)]
        # The operators' `k_scale`, `v_scale` and `kv_cache_dtype`.
        self.scale = device.upload(np.ones(1, np.float32))
        self.format = "auto" if format in FLOAT_FORMATS else format

    def allocate(self, pages: int) -> Buffer:
        """Within a page each head's slots are neighbours, as attention reads them."""
        buffer = self.device.empty((pages, *self.page_shape), self.dtype)
        if self.device is not HOST:  # NaN in a page's unused slots would slow cuDNN down.
            ops.fill(buffer, 0, buffer)
        return buffer.swapaxes(1, 2)

    def resize(self, capacity: int) -> None:
        """One tensor at a time, so that the cache is never there twice."""
        kept = self.capacity = min(self.capacity, capacity)
        for tensors in (self.keys, self.values):
            for layer, old in enumerate(tensors):
                new = self.allocate(capacity)
                new[:kept] = old[:kept]
                tensors[layer] = new
        self.capacity = capacity
