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


class Context:
    """One sequence of up to `capacity` tokens, with a cache of its own."""

    def __init__(self, model: Model, capacity: int) -> None:
        self.runner, self.length = Runner(model, Cache(model, 32)), 0
        self.pages = list(range(-(-capacity // 32)))
        self.runner.resize(len(self.pages))

    def clear(self) -> None:
        self.length = 0

    def append(self, token: int) -> Array:
        return self.extend([token])

    def extend(self, tokens: Sequence[int], outputs: int = 1) -> Array:
        logits = self.runner.run([Chunk(tokens, self.length, self.pages, outputs)])
        self.length += len(tokens)
        return logits
