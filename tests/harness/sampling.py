"""The draw that src/ops/sampling.h defines, by sorting in float64."""

import numpy as np

# How far rounding may move a sum, as a share of the whole mass.
SLACK = 4e-6


def philox(key, counter):
    """The four words of Philox4x32-10."""
    keys = [key % 2**32, key >> 32]
    words = [counter >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96)]
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * words[0], 2**32)
        high1, low1 = divmod(0xCD9E8D57 * words[2], 2**32)
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def uniform(seed, draw):
    low, high, *_ = philox(int(seed) % 2**64, int(draw) % 2**64)
    return (high << 32 | low) / 2**64


class Row:
    """Logits with a finite maximum."""

    def __init__(self, logits, temperature=1.0):
        logits = logits.astype(np.float64)
        self.ranked = np.argsort(-logits, kind="stable")
        self.weights = np.exp((logits - logits.max()) / temperature)
        self.running = np.cumsum(self.weights[self.ranked])

    def kept(self, top_k, top_p, joint=False, nudge=0.0):
        """The weights, with zeros for the tokens that are cut."""
        count = top_k if 0 < top_k < len(self.ranked) else len(self.ranked)
        if 0 < top_p < 1:
            wanted = top_p * (1 + nudge) * self.running[-1 if joint else count - 1]
            count = min(count, np.searchsorted(self.running, wanted) + 1)
        weights = self.weights.copy()
        weights[self.ranked[count:]] = 0
        return weights

    def tokens(self, u, top_k=0, top_p=1.0, joint=False):
        """The token for `u`, and any other that rounding could give."""
        found = set()
        for nudge in (-SLACK, SLACK):
            weights = self.kept(top_k, top_p, joint, nudge)
            running = np.cumsum(weights)
            bounds = (u + np.array([-SLACK, SLACK])) * running[-1]
            first, last = np.searchsorted(running, bounds, side="right")
            found |= set(first + np.flatnonzero(weights[first : last + 1]))
        return found

    def tokens_at_quantile(self, quantile, top_k, top_p):
        mass = min(self.running[:top_k][-1], top_p * self.running[-1])
        bounds = quantile * mass * (1 + np.array([-SLACK, SLACK]))
        first, last = np.searchsorted(self.running, bounds)
        return set(self.ranked[first : min(last + 1, top_k)])
