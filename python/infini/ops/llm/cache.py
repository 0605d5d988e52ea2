"""The memory of the paged cache of keys and values."""

import numpy as np
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.model import Model


class Cache:
    """For each layer, keys and values [pages, page_size, key_heads, head_size]."""

    def __init__(self, model: Model, page_size: int) -> None:
        spec = model.architecture
        self.page_size, self.dtype, self.capacity = page_size, model.dtype, 0
        self.page_shape = (spec.key_heads, page_size, spec.head_size)
        self.keys = [self.allocate(0) for _ in range(spec.layers)]
        self.values = [self.allocate(0) for _ in range(spec.layers)]
        # What `reshape_and_cache_flash` is told.
        self.format, self.scale = "auto", np.ones(1, np.float32)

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
