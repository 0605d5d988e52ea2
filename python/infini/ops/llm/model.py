"""Packs a checkpoint's tensors into a model, and sees that each is used."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from infini import ops
from infini.ops.llm.architectures import Architecture
from infini.ops.llm.checkpoint import FLOATS, Array, Checkpoint, Stored

# The formats that we can quantise to, and the elements in a block of each.
QUANTIZATIONS = {"q4_0": 32, "q4_k": 256, "q6_k": 256, "q8_0": 32}


@dataclasses.dataclass(frozen=True)
class Norm:
    weight: Array
    bias: Array | None


@dataclasses.dataclass(frozen=True)
class Linear:
    weight: ops.PackedWeight
    bias: Array | None


@dataclasses.dataclass(frozen=True)
class Layer:
    attention_norm: Norm
    # The outputs of each list lie side by side.
    qkv: list[Linear]
    attention_out: Linear
    mlp_norm: Norm
    mlp_in: list[Linear]
    mlp_out: Linear


@dataclasses.dataclass(frozen=True)
class Model:
    architecture: Architecture
    # That of the activations and the cache.
    dtype: np.dtype[Any]
    embedding: ops.PackedWeight
    positions: Array | None
    layers: list[Layer]
    norm: Norm
    head: ops.PackedWeight

    def matrices(self) -> Iterator[ops.PackedWeight]:
        """Those that every token is multiplied by."""
        for layer in self.layers:
            for linear in (*layer.qkv, layer.attention_out, *layer.mlp_in, layer.mlp_out):
                yield linear.weight
        yield self.head


class Loader:
    """With no `dtype`, matrices stay as they are stored and all else is float32."""

    def __init__(
        self, checkpoint: Checkpoint, dtype: str | None, quantization: str | None, activations: str
    ) -> None:
        self.path, self.architecture = checkpoint.path, checkpoint.architecture
        self.settings, self.unused = checkpoint.settings, dict(checkpoint.tensors)
        self.dtype, self.converts = np.dtype(dtype or "float32"), dtype is not None
        self.quantization, self.activations = quantization, activations

    def model(self) -> Model:
        spec, names = self.architecture, self.architecture.names
        # The largest go first, while there is room for their sources beside them.
        embedding, head = self.tables()
        positions = None
        if names.positions:
            positions = self.floats(f"{names.positions}.weight", spec.context, spec.width)
        layers = [self.layer(index) for index in range(spec.layers)]
        norm = self.norm(names.norm)
        if self.unused:
            first, *rest = (tensor.name for tensor in self.unused.values())
            others = f", nor for {len(rest)} more" if rest else ""
            self.refuse(f"it has no place for the tensor {first}{others}")
        return Model(spec, self.dtype, embedding, positions, layers, norm, head)

    def tables(self) -> tuple[ops.PackedWeight, ops.PackedWeight]:
        """The embedding and the head, which are one pack if they are tied."""
        spec = self.architecture
        names = [f"{name}.weight" for name in (spec.names.embedding, spec.names.head)]
        if spec.tied:
            names = [name for name in names if name in self.unused] or names
        tables = [self.take(name, spec.vocabulary, spec.width) for name in names]
        if spec.tied and len(tables) == 2 and np.array_equal(tables[0].read(), tables[1].read()):
            tables.pop()
        # The head's errors go straight into the logits, so it keeps 6 bits, as in llama.cpp.
        quantization = "q6_k" if self.quantization in ("q4_0", "q4_k") else self.quantization
        head = self.pack(tables[-1:], quantization)
        return self.pack(tables[:1], self.quantization) if len(tables) == 2 else head, head

    def layer(self, index: int) -> Layer:
        spec, names = self.architecture, self.architecture.names
        attended = spec.heads * spec.head_size
        return Layer(
            self.norm(names.attention_norm, index),
            self.linears(names.qkv, index, spec.qkv_widths, spec.width),
            self.linears([names.attention_out], index, [spec.width], attended)[0],
            self.norm(names.mlp_norm, index),
            self.linears(names.mlp_in, index, spec.mlp_in_widths, spec.width),
            self.linears([names.mlp_out], index, [spec.width], spec.mlp_width)[0],
        )

    def norm(self, name: str, index: int = 0) -> Norm:
        width = self.architecture.width
        weight = self.floats(f"{name.format(index)}.weight", width)
        return Norm(weight, self.bias(name, index, width))

    def linears(
        self, names: Sequence[str], index: int, widths: list[int], inputs: int
    ) -> list[Linear]:
        """Projections of one input. Neighbours that are alike become one, and take one call."""
        transposed = self.architecture.transposed
        parts = []
        for name, width in zip(names, widths, strict=True):
            if name in self.architecture.interleaved:
                self.deinterleave(name.format(index))
            shape = (inputs, width) if transposed else (width, inputs)
            weight = self.take(f"{name.format(index)}.weight", *shape)
            parts.append((weight, self.bias(name, index, width)))

        linears = []
        for _, alike in itertools.groupby(parts, lambda part: (part[0].format, part[1] is None)):
            weights, biases = zip(*alike, strict=True)
            bias = None if biases[0] is None else np.concatenate(biases)
            linears.append(Linear(self.pack(weights, self.quantization, transposed), bias))
        return linears

    def deinterleave(self, name: str) -> None:
        """Rotating a head's halves is faster than rotating neighbours. Rows move whole."""
        pairs = self.architecture.head_size // 2

        def read(tensor: Stored) -> Array:
            rows = tensor.read()
            return rows[np.arange(len(rows)).reshape(-1, pairs, 2).swapaxes(1, 2).ravel()]

        for key in self.unused.keys() & {f"{name}.weight", f"{name}.bias"}:
            tensor = self.unused[key]
            self.unused[key] = dataclasses.replace(tensor, read=functools.partial(read, tensor))

    def bias(self, name: str, index: int, width: int) -> Array | None:
        if name not in self.architecture.biased:
            return None
        return self.floats(f"{name.format(index)}.bias", width)

    def take(self, name: str, *shape: int) -> Stored:
        if name not in self.unused:
            self.refuse(f"the tensor {name} is missing")
        tensor = self.unused.pop(name)
        if tensor.shape != shape:
            self.refuse(f"{tensor.name} has shape {list(tensor.shape)}, not {list(shape)}")
        return tensor

    def refuse(self, mismatch: str) -> NoReturn:
        assumed = ", ".join(self.settings.assumed_sizes)
        hint = f" (by default, {assumed})" if assumed else ""
        raise ValueError(f"{self.settings.path} does not fit the weights: {mismatch}{hint}")

    def floats(self, name: str, *shape: int) -> Array:
        tensor = self.take(name, *shape)
        if tensor.format not in FLOATS:
            raise ValueError(f"{self.path}: {name} is of type {tensor.format}; expected a float")
        return self.convert(tensor.read())

    def convert(self, array: Array) -> Array:
        converted = np.empty(array.shape, self.dtype)
        ops.cast(array, converted)
        return converted

    def pack(
        self, parts: Sequence[Stored], quantization: str | None, transposed: bool = False
    ) -> ops.PackedWeight:
        rows = stack([part.read().T if transposed else part.read() for part in parts])
        first = parts[0]
        if first.format not in FLOATS:
            try:
                return ops.PackedWeight.from_gguf(rows, first.format, activations=self.activations)
            except ValueError as error:
                raise ValueError(f"{self.path}: {first.name}: {error}") from None
        # Where its blocks don't fit a row, a finer format's may.
        for name in (quantization, "q8_0") if quantization else ():
            if rows.shape[1] % QUANTIZATIONS[name] == 0:
                return ops.PackedWeight(rows, True, format=name, activations=self.activations)
        if self.converts and rows.dtype != self.dtype:
            rows = self.convert(rows)
        return ops.PackedWeight(rows, trans_b=True)


def stack(matrices: list[Array]) -> Array:
    return np.concatenate(matrices) if len(matrices) > 1 else matrices[0]
