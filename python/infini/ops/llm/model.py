"""A loaded model: its weights, packed and on their device."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from infini import ops
from infini.ops.llm.architectures import Architecture, Experts
from infini.ops.llm.devices import Buffer, Device
from infini.ops.llm.rotary import Rotary
from infini.ops.llm.tokenizer import Tokenizer


@dataclasses.dataclass(frozen=True)
class Norm:
    weight: Buffer
    bias: Buffer | None


@dataclasses.dataclass(frozen=True)
class Linear:
    weight: ops.PackedWeight
    bias: Buffer | None


@dataclasses.dataclass(frozen=True)
class Mlp:
    # The outputs of a list of Linears lie side by side.
    inward: list[Linear]
    outward: Linear

    def matrices(self) -> list[ops.PackedWeight]:
        return [linear.weight for linear in (*self.inward, self.outward)]


@dataclasses.dataclass(frozen=True)
class Mixture:
    experts: Experts
    router: ops.PackedWeight
    gate_up: ops.PackedWeight
    down: ops.PackedWeight

    def matrices(self) -> list[ops.PackedWeight]:
        return [self.router, self.gate_up, self.down]


@dataclasses.dataclass(frozen=True)
class Layer:
    attention_norm: Norm
    qkv: list[Linear]
    # Of the queries and of the keys, or none.
    head_norms: list[Norm]
    attention_out: Linear
    attention_out_norm: Norm | None
    mlp_norm: Norm
    mlp: Mlp | Mixture
    mlp_out_norm: Norm | None


@dataclasses.dataclass(frozen=True)
class Model:
    architecture: Architecture
    # That of the activations and the cache.
    dtype: np.dtype[Any]
    embedding: ops.PackedWeight
    positions: Buffer | None
    layers: list[Layer]
    norm: Norm
    head: ops.PackedWeight
    tokenizer: Tokenizer | None
    device: Device
    rotary_tables: dict[Rotary, Buffer] = dataclasses.field(default_factory=dict)

    def rotary_table(self, rotary: Rotary, positions: int) -> Buffer:
        """`rotary.table(positions)`, on the device."""
        table = self.rotary_tables.get(rotary)
        if table is None or len(table) < positions:
            table = self.rotary_tables[rotary] = self.device.upload(rotary.table(positions))
        return table

    def matrices(self) -> Iterator[ops.PackedWeight]:
        """Those that tokens are multiplied by."""
        for layer in self.layers:
            yield from (linear.weight for linear in (*layer.qkv, layer.attention_out))
            yield from layer.mlp.matrices()
        yield self.head
