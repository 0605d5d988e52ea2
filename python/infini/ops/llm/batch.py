"""What one forward pass takes in: a chunk of each of several sequences, and their pages."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from infini.ops.llm.devices import HOST, Buffer, Device


class Chunk(NamedTuple):
    tokens: Sequence[int]
    # The first token's position. The keys and values of all before it are in the cache.
    start: int
    # The sequence's pages in order, with room for these tokens.
    pages: Sequence[int]
    # How many of the last tokens need their logits.
    outputs: int


class Shape(NamedTuple):
    rows: int
    sequences: int
    outputs: int
    # The width of the block table: a power of two, so that it seldom changes.
    pages: int

    @classmethod
    def of(cls, chunks: Sequence[Chunk]) -> "Shape":
        rows = outputs = pages = 0
        for chunk in chunks:
            rows, outputs = rows + len(chunk.tokens), outputs + chunk.outputs
            pages = max(pages, len(chunk.pages))
        return cls(rows, len(chunks), outputs, 1 << max(pages.bit_length(), 4))


class Indices(NamedTuple):
    tokens: Buffer
    positions: Buffer
    slots: Buffer
    cu_seqlens_q: Buffer
    cu_seqlens_k: Buffer
    output_rows: Buffer
    block_table: Buffer


class Batch:
    """The chunks end to end, as the operators' index tensors. They are parts of one array, so that
    a step makes one copy to the device."""

    def __init__(self, shape: Shape, page_size: int, device: Device = HOST) -> None:
        self.shape, self.page_size, self.device = shape, page_size, device
        sums, table = shape.sequences + 1, (shape.sequences, shape.pages)
        sizes = [*[shape.rows] * 3, sums, sums, shape.outputs, shape.sequences * shape.pages]
        # Each starts on a multiple of 16 bytes, as vendors' libraries like.
        *starts, end = itertools.accumulate((size + -size % 4 for size in sizes), initial=0)

        def indices_in(whole: Buffer) -> Indices:
            *parts, pages = (whole[at : at + size] for at, size in zip(starts, sizes, strict=True))
            return Indices._make([*parts, pages.reshape(table)])

        self.array = np.zeros(end, np.int32)
        self.buffer = device.upload(self.array)
        self.on_host, self.indices = indices_in(self.array), indices_in(self.buffer)
        self.max_seqlen_q = shape.rows - shape.sequences + 1
        self.max_seqlen_k = shape.pages * page_size

    def fill(self, chunks: Sequence[Chunk]) -> None:
        host = self.on_host
        row = keys = output = 0
        for index, (tokens, start, pages, outputs) in enumerate(chunks):
            for position, token in enumerate(tokens, start):
                page, offset = divmod(position, self.page_size)
                host.tokens[row], host.positions[row] = token, position
                host.slots[row] = pages[page] * self.page_size + offset
                row += 1
            for output_row in range(row - outputs, row):
                host.output_rows[output] = output_row
                output += 1
            keys += start + len(tokens)
            host.cu_seqlens_q[index + 1], host.cu_seqlens_k[index + 1] = row, keys
            host.block_table[index, : len(pages)] = pages
        self.device.refresh(self.buffer, self.array)
