"""GPTQ, AWQ, compressed-tensors and FP8: several tensors become one matrix of codes and scales."""

import functools
import math
from collections.abc import Callable

import numpy as np
from infini.ops.llm.checkpoint import FLOATS, Array, Coding, Stored
from infini.ops.llm.settings import Settings

# The field of an AWQ word that holds each of its eight columns.
AWQ_FIELDS = [0, 4, 1, 5, 2, 6, 3, 7]
# Our products round activations in their own way, or not at all.
ACTIVATION_SCALES = ("input_scale", "input_zero_point", "activation_scale")


class Module:
    """The tensors of one linear layer, by the last part of their names."""

    def __init__(self, config: Settings, tensors: dict[str, Stored], name: str) -> None:
        self.config, self.tensors, self.name = config, tensors, name

    def has(self, part: str, kind: str | None = None) -> bool:
        tensor = self.tensors.get(f"{self.name}.{part}")
        return tensor is not None and kind in (None, tensor.format)

    def take(self, part: str, formats: str, *shape: int | None) -> Stored:
        """A size of None is any, and so is an empty shape."""
        tensor = self.tensors.pop(f"{self.name}.{part}", None)
        found = "missing" if tensor is None else f"{tensor.format} {list(tensor.shape)}"
        if tensor and tensor.format in formats.split() and fits(tensor.shape, shape):
            return tensor
        sizes = f" [{', '.join(str(size or 'any') for size in shape)}]" if shape else ""
        raise self.error(part, found, " or ".join(formats.split()) + sizes)

    def scales(self, part: str, *shape: int | None) -> Stored:
        return self.take(part, " ".join(FLOATS), *shape)

    def error(self, part: str, found: str, expected: str) -> ValueError:
        return ValueError(
            f"{self.config.path}: quantization_config does not fit the weights: "
            f"{self.name}.{part} is {found}; expected {expected}"
        )


Adapter = Callable[[Module], Stored]


def adapt(config: Settings, tensors: dict[str, Stored]) -> None:
    """Replaces the parts of each quantised matrix. `config` is the quantization_config."""
    adapter = METHODS[config.choice("quant_method", METHODS)](config)
    for key, tensor in list(tensors.items()):
        name, _, part = key.rpartition(".")
        if part in ACTIVATION_SCALES:
            del tensors[key]
        elif part in ("qweight", "weight_packed", "weight") and tensor.format not in FLOATS:
            module = Module(config, tensors, name)
            matrix = adapter(module)
            if tensors.setdefault(f"{name}.weight", matrix) is not matrix:
                raise module.error("weight", f"there beside {part}", "only one of them")


def gptq(config: Settings) -> Adapter:
    if (bits := config.size("bits")) not in (2, 3, 4, 8):
        config.refuse("bits", "2, 3, 4 or 8")
    key = config.either("checkpoint_format", "format")
    is_first_version = config.choice(key, ["gptq", "gptq_v2"], "gptq") == "gptq"
    is_symmetric, reorders = config.flag("sym", True), config.flag("desc_act", False)
    config.require_neutral({"adapter": None, "rotation": None, "is_marlin_format": False})

    def adapter(module: Module) -> Stored:
        codes = module.take("qweight", "i32", None, None)
        outputs, inputs = codes.shape[1], codes.shape[0] * 32 // bits
        size = group_size(config, inputs)
        groups = math.ceil(inputs / size)
        scales = module.scales("scales", groups, outputs)
        stored_zeros = module.take("qzeros", "i32", groups, words(outputs, bits))
        has_index = reorders or module.has("g_idx")
        index = module.take("g_idx", "i32 i64", inputs).read if has_index else runs(inputs, size)

        def zeros() -> Array:
            fields = unpack(stored_zeros.read(), bits, outputs)
            values: Array = (fields.T + is_first_version) & (2**bits - 1)
            if is_symmetric and (values != 2 ** (bits - 1)).any():
                raise module.error("qzeros", "off centre", f"what sym and {key} imply")
            return values

        def read() -> Array:
            return unpack(codes.read().T, bits, inputs)

        coding = Coding(bits, size, index, lambda: scales.read().T, zeros)
        return Stored(codes.name, (outputs, inputs), "groups", read, coding)

    return adapter


def awq(config: Settings) -> Adapter:
    config.choice(config.either("version", "format"), ["gemm", "GEMM"], "gemm")
    config.require_neutral({"bits": 4, "zero_point": True})

    def columns(tensor: Stored) -> Array:
        fields = unpack(tensor.read(), 4, 8 * tensor.shape[1]).reshape(*tensor.shape, 8)
        return fields[..., AWQ_FIELDS].reshape(len(fields), -1).T

    def adapter(module: Module) -> Stored:
        codes = module.take("qweight", "i32", None, None)
        outputs, inputs = 8 * codes.shape[1], codes.shape[0]
        size = group_size(config, inputs)
        groups = math.ceil(inputs / size)
        scales = module.scales("scales", groups, outputs)
        zeros = functools.partial(columns, module.take("qzeros", "i32", groups, outputs // 8))
        coding = Coding(4, size, runs(inputs, size), lambda: scales.read().T, zeros)
        return Stored(codes.name, (outputs, inputs), "groups", lambda: columns(codes), coding)

    return adapter


def fp8(config: Settings) -> Adapter:
    config.require_neutral({"fmt": "e4m3"})
    block = block_size(config, "weight_block_size")

    def adapter(module: Module) -> Stored:
        # Despite its name, the first multiplies too.
        part = "weight_scale_inv" if module.has("weight_scale_inv") else "weight_scale"
        return float8(module, part, block)

    return adapter


def compressed_tensors(config: Settings) -> Adapter:
    formats = ["pack-quantized", "int-quantized", "float-quantized", "naive-quantized"]
    config.choice("format", [*formats, "mixed-precision"])
    config.require_neutral({"transform_config": {}, "kv_cache_scheme": None})
    config.section("sparsity_config").require_neutral({"format": "dense"})
    groups = config.section("config_groups")
    schemes = [groups.section(name).section("weights") for name in groups.values]
    for scheme in schemes:
        scheme.choice("strategy", ["tensor", "channel", "group", "block"], "tensor")
    widths = {scheme.at_most("num_bits", 8, 8) for scheme in schemes}
    blocks = {block_size(scheme, "block_structure") for scheme in schemes} - {None}
    if len(blocks) > 1:
        config.refuse("config_groups", "one block_structure")
    block = next(iter(blocks), None)

    def adapter(module: Module) -> Stored:
        if module.has("weight_packed"):
            return packed_integers(module, widths)
        if module.has("weight", "i8"):
            return bytewise_integers(module, block)
        return float8(module, "weight_scale", block)

    return adapter


METHODS = {"awq": awq, "compressed-tensors": compressed_tensors, "fp8": fp8, "gptq": gptq}


def packed_integers(module: Module, widths: set[int]) -> Stored:
    outputs, inputs = module.take("weight_shape", "i32 i64", 2).read().tolist()
    codes = module.take("weight_packed", "i32", outputs, None)
    fitting = [bits for bits in widths if words(inputs, bits) == codes.shape[1]]
    if len(fitting) != 1:
        raise module.error("weight_packed", str(list(codes.shape)), f"rows of {inputs} × num_bits")
    bits = fitting[0]
    size, scales = grid(module, module.scales("weight_scale"), (outputs, inputs), None)
    groups, index, zeros = inputs // size, runs(inputs, size), None
    if module.has("weight_g_idx"):
        index = module.take("weight_g_idx", "i32 i64", inputs).read
    if module.has("weight_zero_point"):
        points = module.take("weight_zero_point", "i32", words(outputs, bits), groups)
        zeros = lambda: unpack(points.read().T, bits, outputs).T  # noqa: E731
    coding = Coding(bits, size, index, scales, zeros)
    return Stored(
        codes.name, (outputs, inputs), "groups", lambda: unpack(codes.read(), bits, inputs), coding
    )


def bytewise_integers(module: Module, block: tuple[int, int] | None) -> Stored:
    def unsigned(read: Callable[[], Array]) -> Callable[[], Array]:
        return lambda: read().view(np.uint8) ^ 128

    codes = module.take("weight", "i8", None, None)
    stored_scales, zeros = module.scales("weight_scale"), None
    size, scales = grid(module, stored_scales, codes.shape, block)
    if module.has("weight_zero_point"):
        points = module.take("weight_zero_point", "i8", *stored_scales.shape)
        zeros = unsigned(grid(module, points, codes.shape, block)[1])
    coding = Coding(8, size, runs(codes.shape[1], size), scales, zeros)
    return Stored(codes.name, codes.shape, "groups", unsigned(codes.read), coding)


def float8(module: Module, part: str, block: tuple[int, int] | None) -> Stored:
    codes = module.take("weight", "f8_e4m3", None, None)
    size, scales = grid(module, module.scales(part), codes.shape, block)
    coding = Coding(8, size, runs(codes.shape[1], size), scales)
    return Stored(codes.name, codes.shape, "fp8", codes.read, coding)


def grid(
    module: Module, values: Stored, shape: tuple[int, ...], block: tuple[int, int] | None
) -> tuple[int, Callable[[], Array]]:
    """How many inputs each value covers, and the values with a row for each output."""
    outputs, inputs = shape
    rows, columns, *rest = (*values.shape, 1, 1)
    is_matrix = math.prod(rest) == 1 and columns > 0
    if block and (rows, columns) == (math.ceil(outputs / block[0]), math.ceil(inputs / block[1])):
        height, size = block
    elif is_matrix and rows in (1, outputs) and inputs % columns == 0:
        height, size = outputs // rows, inputs // columns
    else:
        expected = f"one for all of {list(shape)}, or for each row, group or block"
        raise module.error(values.name.rpartition(".")[2], str(list(values.shape)), expected)
    return size, lambda: values.read().reshape(rows, columns).repeat(height, 0)[:outputs]


def unpack(packed: Array, bits: int, count: int) -> Array:
    """The first `count` fields of each row of words, lowest bits first. They may straddle bytes."""
    data = np.ascontiguousarray(packed).view(np.uint8)
    fields = np.empty((len(data), count), np.uint8)
    for index in range(min(8, count)):  # Eight fields take `bits` bytes.
        (byte, shift), out = divmod(index * bits, 8), fields[:, index::8]
        out[:] = data[:, byte::bits][:, : out.shape[1]] >> shift
        if shift + bits > 8:
            out |= data[:, byte + 1 :: bits][:, : out.shape[1]] << (8 - shift)
    fields &= 2**bits - 1
    return fields


def words(count: int, bits: int) -> int:
    return math.ceil(count * bits / 32)


def runs(inputs: int, size: int) -> Callable[[], Array]:
    return lambda: np.arange(inputs) // size


def group_size(config: Settings, inputs: int) -> int:
    return inputs if config.values.get("group_size") == -1 else config.size("group_size", 128)


def block_size(config: Settings, key: str) -> tuple[int, int] | None:
    if config.values.get(key) is None:
        return None
    rows, columns = map(math.ceil, config.positives(key, 2))
    return rows, columns


def fits(shape: tuple[int, ...], pattern: tuple[int | None, ...]) -> bool:
    pairs = zip(shape, pattern, strict=False)
    matches = all(size > 0 and expected in (None, size) for size, expected in pairs)
    return not pattern or (len(shape) == len(pattern) and matches)
