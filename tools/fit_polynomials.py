"""Fits the polynomials of `src/ops/gelu_math.h` and `src/backends/cpu/simd/`.

Prints their coefficients, highest degree first, as those files have them.
"""

from collections.abc import Callable, Iterable

import mpmath
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
mpmath.mp.dps = 50


def minimax(columns: list[Array], y: Array, allowed_error: Array) -> Array:
    """The sum of the columns with the least error, as a share of that allowed: Lawson's method."""
    basis = np.stack(columns, axis=1) / allowed_error[:, None]
    scale = np.abs(basis).max(axis=0)
    basis, target = basis / scale, y / allowed_error
    weights = np.ones_like(y)
    for _ in range(500):
        root = np.sqrt(weights)
        fit = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        share = np.abs(basis @ fit - target)
        weights *= share / (weights @ share)
    print(f"  worst error: {share.max():.2f} of the allowance")
    return np.asarray(fit / scale)


def log2_tail_float32() -> Array:
    """R, then c, in log2 Φ(-a) = (R(a - 6) a + c) a - 1.

    The error shows in full at x = -a, and scaled by Φ(-a) / Φ(a) at x = a.
    """
    a = np.linspace(0, 12, 4801)
    tail = np.array([float(mpmath.ncdf(-value)) for value in a])
    # The result falls below 1e-30 at a = 11.68.
    negative_side = np.where(a <= 1, 4e-7, np.where(a <= 11.7, 2.5e-5, 1e-3))
    allowed = np.minimum(negative_side, 4e-7 * (1 - tail) / tail) / np.log(2)
    columns = [a * a * (a - 6) ** power for power in range(9, -1, -1)]
    return minimax([*columns, a], np.log2(tail) + 1, allowed)


def tail_pieces_float32() -> list[float]:
    """Φ(-(i / 4 + t)) for |t| up to 1/8 and i below 32: for each degree, one value a piece."""
    t = np.linspace(-0.125, 0.125, 101)
    columns = [t**power for power in range(5, -1, -1)]
    tails = [np.array([float(mpmath.ncdf(-a)) for a in piece / 4 + t]) for piece in range(32)]
    return list(np.stack([minimax(columns, tail, 4e-5 * tail) for tail in tails], axis=1).flat)


def exp2_float32() -> Array:
    """2^f on [-1/2, 1/2], exact at 0."""
    f = np.linspace(-0.5, 0.5, 2001)
    columns = [f**power for power in range(5, 0, -1)]
    return np.append(minimax(columns, np.exp2(f) - 1, 1e-7 * np.exp2(f)), 1)


def chebyshev(
    function: Callable[[mpmath.mpf], mpmath.mpf], low: float, high: float, degree: int
) -> list[float]:
    coefficients, error = mpmath.chebyfit(function, [low, high], degree + 1, error=True)
    print(f"  worst error: {float(error):.1e}")
    return [float(value) for value in coefficients]


def scaled_tail_float64() -> list[float]:
    """Φ(-a) exp(a² / 2) (a + 4), in t = (a - 4) / (a + 4), for a up to 37."""

    def function(t: mpmath.mpf) -> mpmath.mpf:
        a = 4 * (1 + t) / (1 - t)
        return mpmath.ncdf(-a) * mpmath.exp(a * a / 2) * (a + 4)

    return chebyshev(function, -1, 33 / 41, degree=20)


def exp2_float64() -> list[float]:
    """2^f on [-1/2, 1/2]."""
    return chebyshev(lambda f: mpmath.power(2, f), -0.5, 0.5, degree=11)


def show(fit: Callable[[], Iterable[float]], literal: Callable[[float], str]) -> None:
    print(f"{fit.__name__}:")
    print("  " + ", ".join(literal(value) for value in fit()))


if __name__ == "__main__":
    for single in (log2_tail_float32, tail_pieces_float32, exp2_float32):
        show(single, lambda value: f"{np.float32(value)!s}F")
    for double in (scaled_tail_float64, exp2_float64):
        show(double, repr)
