"""Rotary embedding's frequencies, and the ways to stretch them over a longer context."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Rotary:
    """Element i of a head turns with element i + len(frequencies). Any further ones stay."""

    def __init__(self, frequencies: NDArray[np.float64], gain: float = 1.0) -> None:
        self.frequencies, self.gain = frequencies, gain
        self.cos_sin = np.empty((0, 2 * len(frequencies)), np.float32)

    def table(self, positions: int) -> NDArray[np.float32]:
        """The cosines and then the sines of at least that many. It grows with the longest text."""
        table = self.cos_sin  # Read once, as another thread may be growing it too.
        if positions > len(table):
            new = np.arange(len(table), max(positions, 2 * len(table)))
            angles = np.outer(new, self.frequencies)
            rows = self.gain * np.hstack([np.cos(angles), np.sin(angles)])
            self.cos_sin = table = np.vstack([table, rows], dtype=np.float32)
        return table

    def slowed(self, divisors: ArrayLike, gain: float = 1.0) -> "Rotary":
        return Rotary(self.frequencies / np.asarray(divisors, np.float64), self.gain * gain)


def plain(base: float, size: int) -> Rotary:
    return Rotary(base ** -(np.arange(0, size, 2) / size))


def llama3(base: float, size: int, factor: float, context: int, low: float, high: float) -> Rotary:
    """Slows those that turned fewer than `low` times in the context, and none above `high`."""
    frequencies = plain(base, size).frequencies
    turns = frequencies * context / math.tau
    return Rotary(frequencies * np.interp(turns, [low, high], [1 / factor, 1]))


def yarn(
    base: float, size: int, factor: float, context: int, low: float, high: float, gain: float
) -> Rotary:
    """As `llama3`, but the blend is linear in the pair's index."""

    def pair_that_turns(times: float) -> float:
        return size / 2 * math.log(context / (times * math.tau), base)

    first = max(math.floor(pair_that_turns(high)), 0)
    last = min(math.ceil(pair_that_turns(low)), size - 1)
    slowed = np.clip((np.arange(size // 2) - first) / (last - first or 1), 0, 1)
    return Rotary(plain(base, size).frequencies * (1 - slowed + slowed / factor), gain)


def yarn_gain(factor: float, strength: float = 1.0) -> float:
    return 1 + 0.1 * strength * math.log(max(factor, 1))
