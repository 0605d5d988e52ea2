"""Expected values of the activations and their gated forms, in float64."""

import numpy as np

from harness import arrays, references

# By the names that `linear` and `fused_moe` have for them.
ACTIVATIONS = {
    "gelu": lambda x: references.gelu(x, "none"),
    "gelu_tanh": lambda x: references.gelu(x, "tanh"),
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x / (1 + np.exp(-x)),
}


def sigmoid(x):
    e = np.exp(-np.abs(x))
    return np.where(x < 0, e, 1) / (1 + e)


def silu(x):
    return np.where(x == -np.inf, 0, x * sigmoid(x))


def expected_and_allowed(name, x):
    """The value, and its error before the one rounding. `name` may be GELU's `approximate`."""
    x, in_float64 = x.astype(np.float64), x.dtype == np.float64
    if name == "relu":
        return np.where(x < 0, 0, x), 0
    if name in ("none", "tanh"):
        expected = references.gelu(x, name)
        computed_from = x if in_float64 else x.astype(np.float32)
        return expected, references.gelu_allowed_error(computed_from, expected)
    expected = {"sigmoid": sigmoid, "silu": silu}[name](x)
    # Where exp(x) is about to go subnormal, 0 will do.
    relative, reach = (1e-14, 708) if in_float64 else (2e-6, 87)
    return expected, np.abs(expected) * np.where(x <= -reach, 1, relative)


def assert_activation(out, name, x, times=None):
    with np.errstate(invalid="ignore", over="ignore"):
        expected, allowed = expected_and_allowed(name, x)
        if times is not None:
            expected = expected * times.astype(np.float64)
            product_rounding = np.abs(expected) * arrays.compute_epsilon(x.dtype) / 2
            allowed = allowed * np.abs(times.astype(np.float64)) + product_rounding
        if name != "relu":
            allowed = allowed + arrays.rounding_error(expected, out.dtype)
        arrays.assert_within(out, expected, allowed)
