"""Packs a checkpoint's tensors into a model, and checks that each is used."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import tqdm
from infini import ops
from infini.ops.llm.architectures import Experts
from infini.ops.llm.checkpoint import FLOATS, Array, Checkpoint, Stored
from infini.ops.llm.devices import Buffer, Device
from infini.ops.llm.model import Layer, Linear, Mixture, Mlp, Model, Norm
from infini.ops.llm.packing import Packer, layout


class Loader:
    """With no `dtype`, matrices stay as they are stored and all else is float32."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        dtype: str | None,
        quantization: str | None,
        activations: str,
        device: Device,
    ) -> None:
        self.path, self.architecture = checkpoint.path, checkpoint.architecture
        self.settings, self.unused = checkpoint.settings, dict(checkpoint.tensors)
        self.read_tokenizer = checkpoint.read_tokenizer
        self.dtype, self.device = np.dtype(dtype or "float32"), device
        self.packer = Packer(self.dtype if dtype else None, quantization, activations, device)

    def model(self) -> Model:
        # With `disable=None`, it shows only at a terminal.
        options = {"desc": "Loading", "unit": " tensors", "leave": False, "disable": None}
        with tqdm.tqdm(total=len(self.unused), **options) as self.progress:
            return self.assemble()

    def assemble(self) -> Model:
        spec, names = self.architecture, self.architecture.names
        # The largest go first, while there is room for their sources beside them.
        embedding, head = self.tables()
        # Parsing leaves much free heap, which the layers can use and the tables can't.
        tokenizer = self.read_tokenizer()
        positions = None
        if names.positions:
            positions = self.floats(f"{names.positions}.weight", spec.context, spec.width)
        layers = [self.layer(index) for index in range(spec.layers)]
        norm = self.norm(names.norm, 0, spec.width)
        if left := [tensor.name for tensor in self.unused.values() if not is_zero_bias(tensor)]:
            first, *rest = left
            others = f", nor for {len(rest)} more" if rest else ""
            self.refuse(f"it has no place for the tensor {first}{others}")
        return Model(
            spec,
            self.dtype,
            embedding,
            self.upload(positions),
            layers,
            norm,
            head,
            tokenizer,
            self.device,
        )

    def tables(self) -> tuple[ops.PackedWeight, ops.PackedWeight]:
        """The embedding and the head, which are one pack if they are tied."""
        spec = self.architecture
        names = [f"{name}.weight" for name in (spec.names.embedding, spec.names.head)]
        if spec.tied:
            names = [name for name in names if name in self.unused] or names
        tables = [self.take(name, spec.vocabulary, spec.width) for name in names]
        if spec.tied and len(tables) == 2 and are_equal(*tables):
            tables.pop()
        # The head's errors go straight into the logits, so it keeps 6 bits, as in llama.cpp.
        quantization = self.packer.quantization
        finer = "q6_k" if quantization in ("q4_0", "q4_k") else quantization
        head = self.pack(tables[-1:], dataclasses.replace(self.packer, quantization=finer))
        return self.pack(tables[:1], self.packer) if len(tables) == 2 else head, head

    def layer(self, index: int) -> Layer:
        spec, names = self.architecture, self.architecture.names
        attended, experts = spec.heads * spec.head_size, spec.experts
        output_norms = [self.norm(name, index, spec.width) for name in names.output_norms]
        return Layer(
            self.norm(names.attention_norm, index, spec.width),
            self.linears(names.qkv, index, spec.qkv_widths, spec.width),
            [self.norm(name, index, spec.head_size) for name in names.head_norms],
            self.linears([names.attention_out], index, [spec.width], attended)[0],
            output_norms[0] if output_norms else None,
            self.norm(names.mlp_norm, index, spec.width),
            self.mixture(experts, index)
            if experts and experts.in_layer(index)
            else self.mlp(index),
            output_norms[1] if output_norms else None,
        )

    def mlp(self, index: int) -> Mlp:
        spec, names = self.architecture, self.architecture.names
        return Mlp(
            self.linears(names.mlp_in, index, spec.mlp_in_widths, spec.width),
            self.linears([names.mlp_out], index, [spec.width], spec.mlp_width)[0],
        )

    def mixture(self, experts: Experts, index: int) -> Mixture:
        width = self.architecture.width
        router = self.take(f"{experts.router.format(index)}.weight", experts.count, width)
        return Mixture(
            experts,
            # Its errors would change which experts run, and it is small.
            self.pack([router], dataclasses.replace(self.packer, quantization=None)),
            self.stack(experts.gate_up, index, experts.count, experts.width, width),
            self.stack([experts.down], index, experts.count, width, experts.width),
        )

    def stack(self, names: Sequence[str], index: int, count: int, *shape: int) -> ops.PackedWeight:
        """One matrix for each of `count` experts, with the rows of each of `names` in turn."""
        keys = [f"{name}.weight" for name in names]
        if keys[0].count("{}") == 1:
            members = [[self.take(key.format(index), count, *shape) for key in keys]]
        else:
            members = [
                [self.take(key.format(index, expert), *shape) for key in keys]
                for expert in range(count)
            ]
        leader = members[0][0]
        for first, *others in members:
            for other in others:
                self.require_alike(first, other, layout(first) == layout(other))
            self.require_alike(leader, first, layout(leader).kind == layout(first).kind)
        return self.pack([*itertools.chain(*members)], self.packer, count)

    def require_alike(self, tensor: Stored, other: Stored, are_alike: bool) -> None:
        if not are_alike:
            raise ValueError(
                f"{self.path}: {tensor.name} and {other.name} are stored in different ways; "
                "expected one way for a layer's experts"
            )

    def norm(self, name: str, index: int, width: int) -> Norm:
        weight = self.floats(f"{name.format(index)}.weight", width)
        if offset := self.architecture.norm_offset:
            weight = weight.astype(np.float32) + offset
        return Norm(self.upload(weight), self.upload(self.bias(name, index, width)))

    def linears(
        self, names: Sequence[str], index: int, widths: list[int], inputs: int
    ) -> list[Linear]:
        """Projections of one input. Neighbours that are alike become one, and take one call."""
        spec, parts = self.architecture, []
        for name, width in zip(names, widths, strict=True):
            key, bias = f"{name.format(index)}.weight", self.bias(name, index, width)
            # Quantisers turn a matrix to [out, in].
            if spec.transposed and not (key in self.unused and self.unused[key].coding):
                weight = transposed(self.take(key, inputs, width))
            else:
                weight = self.take(key, width, inputs)
            if name in spec.interleaved:  # Rotating halves is faster than rotating neighbours.
                order = np.arange(width).reshape(-1, spec.head_size // 2, 2).swapaxes(1, 2).ravel()
                weight, bias = reordered(weight, order), None if bias is None else bias[order]
            parts.append((weight, bias))

        linears = []
        for _, alike in itertools.groupby(parts, lambda part: (layout(part[0]), part[1] is None)):
            weights, biases = zip(*alike, strict=True)
            bias = None if biases[0] is None else np.concatenate(biases)
            linears.append(Linear(self.pack(weights, self.packer), self.upload(bias)))
        return linears

    def bias(self, name: str, index: int, width: int) -> Array | None:
        if name not in self.architecture.biased:
            return None
        return self.floats(f"{name.format(index)}.bias", width)

    def take(self, name: str, *shape: int) -> Stored:
        if name not in self.unused:
            self.refuse(f"the tensor {name} is missing")
        tensor = self.unused.pop(name)
        self.progress.update()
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
        return np.array(tensor.read(), self.dtype)

    def upload(self, array: Array | None) -> Buffer | None:
        return None if array is None else self.device.upload(array)

    def pack(
        self, parts: Sequence[Stored], packer: Packer, experts: int | None = None
    ) -> ops.PackedWeight:
        try:
            return packer.pack(parts, experts)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.path}: {parts[0].name}: {error}") from None


def is_zero_bias(tensor: Stored) -> bool:
    """AutoGPTQ saved one for every matrix that has none."""
    return tensor.name.endswith(".bias") and tensor.format in FLOATS and not tensor.read().any()


def are_equal(tensor: Stored, other: Stored) -> bool:
    is_plain = tensor.coding is None and other.coding is None
    return is_plain and np.array_equal(tensor.read(), other.read())


def transposed(tensor: Stored) -> Stored:
    return dataclasses.replace(tensor, shape=tensor.shape[::-1], read=lambda: tensor.read().T)


def reordered(tensor: Stored, order: Array) -> Stored:
    """Rows move whole, so quantised ones stay as they are."""
    return dataclasses.replace(tensor, read=lambda: tensor.read()[order])
