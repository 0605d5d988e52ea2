"""What one forward pass takes in: a chunk of each of several sequences, and their pages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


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


class Batch:
    """The chunks end to end, as the operators' index tensors."""

    def __init__(self, shape: Shape, page_size: int) -> None:
        self.shape, self.page_size = shape, page_size
        self.tokens, self.positions, self.slots = np.zeros((3, shape.rows), np.int32)
        self.cu_seqlens_q, self.cu_seqlens_k = np.zeros((2, shape.sequences + 1), np.int32)
        self.block_table = np.zeros((shape.sequences, shape.pages), np.int32)
        self.output_rows = np.zeros(shape.outputs, np.int32)
        self.max_seqlen_q = shape.rows - shape.sequences + 1
        self.max_seqlen_k = shape.pages * page_size

    def fill(self, chunks: Sequence[Chunk]) -> None:
        row = keys = output = 0
        for index, (tokens, start, pages, outputs) in enumerate(chunks):
            for position, token in enumerate(tokens, start):
                page, offset = divmod(position, self.page_size)
                self.tokens[row], self.positions[row] = token, position
                self.slots[row] = pages[page] * self.page_size + offset
                row += 1
            for output_row in range(row - outputs, row):
                self.output_rows[output] = output_row
                output += 1
            keys += start + len(tokens)
            self.cu_seqlens_q[index + 1], self.cu_seqlens_k[index + 1] = row, keys
            self.block_table[index, : len(pages)] = pages
