"""The memory of the paged cache of keys and values."""

import math

import numpy as np
from infini.ops.llm.architectures import Architecture
from infini.ops.llm.checkpoint import Array

FLOAT_FORMATS = ("float32", "bfloat16", "float16")
FORMATS = (*FLOAT_FORMATS, "fp8", "fp8_e4m3", "fp8_e5m2")


class Cache:
    """For each layer, keys and values [pages, page_size, key_heads, head_size]."""

    def __init__(self, spec: Architecture, page_size: int, format: str) -> None:
        self.page_size, self.capacity = page_size, 0
        self.dtype = np.dtype(format if format in FLOAT_FORMATS else np.uint8)
        self.page_shape = (spec.key_heads, page_size, spec.head_size)
        self.page_bytes = 2 * spec.layers * math.prod(self.page_shape) * self.dtype.itemsize
        self.keys = [self.allocate(0) for _ in range(spec.layers)]
        self.values = [self.allocate(0) for _ in range(spec.layers)]
        # The operators' `k_scale`, `v_scale` and `kv_cache_dtype`.
        self.scale = np.ones(1, np.float32)
        self.format = "auto" if format in FLOAT_FORMATS else format

    def allocate(self, pages: int) -> Array:
        """Within a page each head's slots are neighbours, as attention reads them."""
        return np.empty((pages, *self.page_shape), self.dtype).swapaxes(1, 2)

    def resize(self, capacity: int) -> None:
        """One tensor at a time, so that the cache is never there twice."""
        kept = self.capacity = min(self.capacity, capacity)
        for tensors in (self.keys, self.values):
            for layer, old in enumerate(tensors):
                new = self.allocate(capacity)
                new[:kept] = old[:kept]
                tensors[layer] = new
        self.capacity = capacity
