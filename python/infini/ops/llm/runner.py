"""Runs batches through a model, over one cache."""

from collections.abc import Sequence

from infini.ops.llm.batch import Batch, Chunk, Shape
from infini.ops.llm.cache import Cache
from infini.ops.llm.devices import Buffer, Call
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

    def run(self, chunks: Sequence[Chunk]) -> Buffer:
        """Logits whose first rows are those that the chunks ask for, until the next call."""
        shape = Shape.of(chunks)
        if self.forward is None or self.forward.batch.shape != shape:
            self.forward = None  # Its buffers make room for the new ones.
            self.forward = self.bind(shape)
        self.forward.batch.fill(chunks)
        return self.forward.run()

    def bind(self, shape: Shape) -> Forward:
        return Forward(
            self.model, self.cache, Batch(shape, self.cache.page_size, self.model.device)
        )


class GraphRunner(Runner):
    """Replays decoding from a graph for each batch size, as a GPU outruns one call after another.

    The scratch of a graph's calls is never freed, so graphs are few: batches are filled up to some
    sizes, and neither a graph's block table nor the cache ever shrinks.
    """

    def __init__(self, model: Model, cache: Cache) -> None:
        super().__init__(model, cache)
        self.graphs: dict[int, tuple[Forward, Call]] = {}

    def resize(self, pages: int) -> None:
        if pages > self.cache.capacity:
            self.graphs.clear()
            super().resize(pages)

    def run(self, chunks: Sequence[Chunk]) -> Buffer:
        if not all(len(chunk.tokens) == chunk.outputs == 1 for chunk in chunks):
            return super().run(chunks)
        count = len(chunks)
        size = 1 << (count - 1).bit_length() if count < 16 else count + -count % 16
        # The further rows do the cheapest chunk's work again, and store what it stores.
        chunks = [*chunks, *[min(chunks, key=lambda chunk: chunk.start)] * (size - count)]
        shape = Shape.of(chunks)
        if size not in self.graphs or self.graphs[size][0].batch.shape.pages < shape.pages:
            forward = self.bind(shape)
            forward.batch.fill(chunks)
            forward.run()  # So that libraries have set themselves up before the capture.
            self.graphs[size] = forward, self.model.device.capture(forward.calls)
            return forward.logits
        forward, replay = self.graphs[size]
        forward.batch.fill(chunks)
        replay()
        return forward.logits
