"""Makes one PackedWeight of one or more stored matrices."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import FLOATS, Array, Stored
from infini.ops.llm.devices import Device, upload_as

# The formats that we can quantise to, and the elements in a block of each.
QUANTIZATIONS = {"q4_0": 32, "q4_k": 256, "q6_k": 256, "q8_0": 32}


class Layout(NamedTuple):
    """Matrices may be joined only if all of this is the same, and stacked if `kind` is."""

    kind: Hashable
    group_index: bytes = b""


def layout(tensor: Stored) -> Layout:
    if (coding := tensor.coding) is None:
        return Layout(tensor.format)
    kind = tensor.format, coding.bits, coding.group_size, coding.zeros is None
    return Layout(kind, coding.group_index().astype(np.int64).tobytes())


@dataclasses.dataclass(frozen=True)
class Packer:
    # What float matrices are converted to, or else quantised to, if anything.
    dtype: np.dtype[Any] | None
    quantization: str | None
    activations: str
    device: Device

    def pack(self, parts: Sequence[Stored], experts: int | None = None) -> ops.PackedWeight:
        """The parts' rows follow each other. With `experts`, they are dealt into that many."""

        def join(reads: Sequence[Callable[[], Array]]) -> Array:
            rows = join_rows(reads, [part.shape[-2] for part in parts])
            return rows.reshape(experts, -1, rows.shape[-1]) if experts else rows

        rows, first = join([part.read for part in parts]), parts[0]
        if first.format in FLOATS:
            return self.pack_floats(rows)
        codings = [part.coding for part in parts if part.coding]
        upload = self.device.upload
        if not codings:
            return ops.PackedWeight.from_gguf(
                upload(rows), first.format, activations=self.activations
            )

        scales = upload(join([coding.scales for coding in codings]))
        if first.format == "fp8":
            return ops.PackedWeight.from_fp8(upload(rows), scales, (1, codings[0].group_size))
        zeros = [coding.zeros for coding in codings if coding.zeros]
        groups = [coding.group_index() for coding in codings[:: len(parts) // (experts or 1)]]
        return ops.PackedWeight.from_groups(
            upload(rows),
            scales,
            upload(join(zeros)) if zeros else None,
            codings[0].bits,
            upload(np.stack(groups) if experts else groups[0]),
            self.activations,
        )

    def pack_floats(self, rows: Array) -> ops.PackedWeight:
        # Where its blocks don't fit a row, a finer format's may.
        for name in (self.quantization, "q8_0") if self.quantization else ():
            if rows.shape[-1] % QUANTIZATIONS[name] == 0:
                return ops.PackedWeight(self.device.upload(rows), True, name, self.activations)
        dtype = rows.dtype if self.dtype is None else self.dtype
        return ops.PackedWeight(upload_as(self.device, rows, dtype), True)


def join_rows(reads: Sequence[Callable[[], Array]], heights: list[int]) -> Array:
    """Only one part at a time is in memory beside the result."""
    part = reads[0]()
    if len(reads) == 1:
        return part
    joined = np.empty((*part.shape[:-2], sum(heights), part.shape[-1]), part.dtype)
    first, *others = np.split(joined, np.cumsum(heights[:-1]), axis=-2)
    first[:] = part
    del part
    for read, rows in zip(reads[1:], others, strict=True):
        np.copyto(rows, read(), casting="safe")
    return joined
