"""Runs batches through a model, over one cache."""

from collections.abc import Sequence

from infini.ops.llm.batch import Batch, Chunk, Shape
from infini.ops.llm.cache import Cache
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.forward import Forward
from infini.ops.llm.model import Model


class Runner:
    """Steps in a row mostly have one shape, so the last one's pass is kept for the next."""

    def __init__(self, model: Model, cache: Cache) -> None:
        self.model, self.cache = model, cache
        self.forward: Forward | None = None

    def resize(self, pages: int) -> None:
        self.forward = None  # It holds the cache's tensors.
        self.cache.resize(pages)

    def run(self, chunks: Sequence[Chunk]) -> Array:
        """The logits [outputs, vocabulary] that the chunks ask for, until the next call."""
        shape = Shape.of(chunks)
        if self.forward is None or self.forward.batch.shape != shape:
            self.forward = None  # Its buffers make room for the new ones.
            self.forward = Forward(self.model, self.cache, Batch(shape, self.cache.page_size))
        self.forward.batch.fill(chunks)
        return self.forward.run()
