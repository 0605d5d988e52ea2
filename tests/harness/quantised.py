"""Quantised weights with their values, which come from the `gguf` package and from NumPy."""

import math

import gguf
import ml_dtypes
import numpy as np

from harness import arrays, references

# Where each format's float16 scales are in a block.
GGUF_SCALES = {
    "q4_0": [0],
    "q4_1": [0, 2],
    "q5_0": [0],
    "q5_1": [0, 2],
    "q8_0": [0],
    "q2_k": [80, 82],
    "q3_k": [108],
    "q4_k": [0, 2],
    "q5_k": [0, 2],
    "q6_k": [208],
    "iq4_nl": [0],
    "iq4_xs": [0],
    "mxfp4": [],
}


def gguf_type(name):
    return gguf.GGMLQuantizationType[name.upper()]


def gguf_blocks(name, n, k, fill=None, scales=None, seed=0):
    """Random bytes, or all `fill`, with finite scales. Returns them and the values they hold."""
    generator = np.random.default_rng(seed)
    elements, size = gguf.GGML_QUANT_SIZES[gguf_type(name)]
    blocks = generator.integers(0, 256, (n, k // elements, size), np.uint8)
    if fill is not None:
        blocks[...] = fill
    shape = (*blocks.shape[:2], 1)
    for at in GGUF_SCALES[name]:
        drawn = generator.choice(scales, shape) if scales else generator.normal(0, 0.02, shape)
        blocks[..., at : at + 2] = drawn.astype(np.float16).view(np.uint8)
    if name == "mxfp4":
        blocks[..., :1] = generator.choice([0, 1, 2, 150] if scales else range(118, 128), shape)
    data = blocks.reshape(n, k // elements * size)
    values = gguf.dequantize(data, gguf_type(name)) if data.size else np.zeros((n, k))
    return data, values.astype(np.float64)


def group_values(codes, scales, zeros, bits, group_of):
    zeros = 2 ** (bits - 1) if zeros is None else zeros.astype(np.float64)[:, group_of]
    return (codes.astype(np.float64) - zeros) * scales.astype(np.float64)[:, group_of]


def fp8_values(codes):
    return codes.view(ml_dtypes.float8_e4m3fn).astype(np.float64)


def exact_in_int8(shape, dtype="float32", seed=0, order=None):
    """Activations that int8 holds exactly: each 16 are whole numbers that reach 127, and each 256
    have a power of two of their own. With `order`, every 16 reach it in any order."""
    generator = np.random.default_rng(seed)
    x = generator.integers(-127, 128, shape).astype(np.float64)
    if order is not None:
        return np.where(x < 0, -127, 127).astype(dtype)
    x[..., ::16] = generator.choice([-127, 127], x[..., ::16].shape)
    powers = np.exp2(generator.integers(-9, -4, (*shape[:-1], -(-shape[-1] // 256))))
    return (x * powers.repeat(256, -1)[..., : shape[-1]]).astype(dtype)


def assert_product(y, x, values, bias=None, terms=None):
    """As accurate as a float32 product. `terms` bounds what a weight is computed from, if that
    is added up in parts."""
    if terms is None:
        return references.assert_gemm(y, x, values.T, bias)
    expected, size = references.gemm(x, values.T, bias)
    size = size + np.abs(x.astype(np.float64)) @ terms.T
    summing = (3 + math.sqrt(x.shape[-1])) * arrays.compute_epsilon("float32") * size
    rounding = arrays.rounding_error(np.abs(expected) + summing, y.dtype)
    return arrays.assert_within(y, expected, summing + rounding)
