"""Expected values, from float64 NumPy and the C library, and how far a result may be from them."""

import math

import numpy as np

from harness import arrays


def gemm(a, b, c=None, alpha=1.0, beta=1.0):
    """Returns the result, and the sum of the sizes of its terms."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    addend = 0.0 if c is None else beta * c.astype(np.float64)
    return alpha * (a @ b) + addend, abs(alpha) * (np.abs(a) @ np.abs(b)) + np.abs(addend)


def assert_gemm(y, a, b, c=None, alpha=1.0, beta=1.0):
    """One rounding to y's dtype, on top of rounding errors that add up as a random walk's steps."""
    expected, size = gemm(a, b, c, alpha, beta)
    summing = (3 + math.sqrt(a.shape[-1])) * arrays.compute_epsilon(y.dtype) * size
    rounding = arrays.rounding_error(np.abs(expected) + summing, y.dtype)
    arrays.assert_within(y, expected, summing + rounding)


def softmax(x, axis=-1):
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def gelu(x, approximate):
    """In forms that don't cancel at negative x."""
    with np.errstate(over="ignore", invalid="ignore"):
        x = x.astype(np.float64)
        if approximate == "none":
            cumulative = np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)) / 2
        else:
            cumulative = 1 / (1 + np.exp(-2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
        return np.where(cumulative == 0, 0, x * cumulative)


def gelu_allowed_error(x, expected, by_vendor=False):
    """The bounds of docs/numerics.md."""
    name = x.dtype.name
    with np.errstate(invalid="ignore"):
        size, near_zero = np.abs(expected), x >= -1
        if name in arrays.HALVES:
            info = arrays.ml_dtypes.finfo(x.dtype)
            ulp = np.exp2(np.floor(np.log2(np.maximum(size, float(info.tiny))))) * float(info.eps)
            allowed = np.maximum(ulp, 1e-30)
        else:
            body, tail = (1e-6, 5e-5) if name == "float32" else (1e-13, 1e-11)
            allowed = np.where(near_zero, body, tail) * size
            allowed = np.where(size <= 1e-30, np.where(near_zero, allowed, 1e-30), allowed)
            allowed = allowed + float(np.finfo(x.dtype).smallest_subnormal)
        if by_vendor:
            # 1 + erf(x) is good to a few units of the last place of 1, not of itself.
            allowed = allowed + 4 * arrays.compute_epsilon(x.dtype) * np.abs(x.astype(np.float64))
    return allowed


def assert_gelu(out, x, approximate, limits):
    expected = gelu(x, approximate)
    by_vendor = limits.runs_vendor_gelu(x.dtype.name, approximate)
    arrays.assert_within(out, expected, gelu_allowed_error(x, expected, by_vendor))
