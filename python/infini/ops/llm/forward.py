"""The forward pass of every architecture, for one sequence.

A token of a small model takes a few milliseconds and hundreds of calls, so the pass is not run but
listed: each call is bound to its buffers once, and the list is then gone through for each token.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from infini import ops
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.model import Layer, Linear, Model, Norm

Calls = Iterator[Callable[[], None]]
# A longer prompt goes in parts, which bounds the buffers.
MOST_ROWS = 512


class Context:
    """The keys and values of up to `capacity` tokens, and the buffers for adding to them."""

    def __init__(self, model: Model, capacity: int) -> None:
        self.model = model
        self.spec = spec = model.architecture
        cache = (spec.layers, 1, capacity, spec.key_heads, spec.head_size)
        self.keys, self.values = np.empty(cache, model.dtype), np.empty(cache, model.dtype)
        # All that differs between two runs of a list is in these two.
        self.length = np.zeros(1, np.int32)
        self.tokens = np.empty(min(capacity, MOST_ROWS), np.int32)

        self.cos = self.sin = None
        if spec.rotary_frequencies is not None:
            angles = np.outer(np.arange(capacity), spec.rotary_frequencies)
            self.cos, self.sin = (f(angles).astype(np.float32) for f in (np.cos, np.sin))

        def buffer(width: int) -> Array:
            return np.empty((len(self.tokens), width), model.dtype)

        self.residual, self.normed = buffer(spec.width), buffer(spec.width)
        self.qkv, self.attended = buffer(sum(spec.qkv_widths)), buffer(spec.heads * spec.head_size)
        self.gate_up, self.hidden = buffer(sum(spec.mlp_in_widths)), buffer(spec.mlp_width)
        self.logits = np.empty((1, spec.vocabulary), model.dtype)
        self.one_token = list(self.forward(1, self.logits))

    def clear(self) -> None:
        self.length[0] = 0

    def append(self, token: int) -> Array:
        """The logits [1, vocabulary] of the token after this one, until the next call."""
        self.tokens[0] = token
        for call in self.one_token:
            call()
        self.length += 1
        return self.logits

    def extend(self, tokens: Sequence[int], outputs: int = 1) -> Array:
        """The logits [outputs, vocabulary] that follow each of the last `outputs` tokens."""
        logits = np.empty((outputs, self.spec.vocabulary), self.model.dtype)
        unwanted = len(tokens) - outputs
        for start in range(0, len(tokens), MOST_ROWS):
            rows = min(MOST_ROWS, len(tokens) - start)
            self.tokens[:rows] = tokens[start : start + rows]
            wanted = logits[max(start - unwanted, 0) : max(start + rows - unwanted, 0)]
            for call in self.forward(rows, wanted):
                call()
            self.length += rows
        return logits

    def forward(self, count: int, logits: Array) -> Calls:
        """Takes in the first `count` of `tokens`, and writes the logits of the last few."""
        model, rows = self.model, slice(count)
        yield from self.embed(count)
        for index, layer in enumerate(model.layers):
            yield from self.attend(index, layer, count)
            if layer is model.layers[-1]:  # The other rows were needed only for the cache.
                rows = slice(count - len(logits), count)
            yield from accumulate(self.attended[rows], layer.attention_out, self.residual[rows])
            yield from self.mlp(layer, rows)
        yield from self.normalise(model.norm, rows)
        yield partial(ops.linear, self.normed[rows], model.head, None, logits)

    def embed(self, count: int) -> Calls:
        x, table = self.residual[:count], self.model.positions
        yield partial(ops.embedding, self.tokens[:count], self.model.embedding, x)
        if table is not None:
            positions, embedded = np.empty(count, np.int32), self.normed[:count]
            yield partial(ops.add, np.arange(count, dtype=np.int32), self.length, positions)
            yield partial(ops.embedding, positions, table, embedded)
            yield partial(ops.add, x, embedded, x)

    def normalise(self, norm: Norm, rows: slice) -> Calls:
        x, out = self.residual[rows], self.normed[rows]
        if norm.bias is None:
            yield partial(ops.rms_norm, x, norm.weight, self.spec.eps, out)
        else:
            yield partial(ops.layer_norm, x, norm.weight, norm.bias, self.spec.eps, out)

    def attend(self, index: int, layer: Layer, count: int) -> Calls:
        """One call rotates the queries and keys, stores the keys and values, and attends."""
        spec = self.spec
        yield from self.normalise(layer.attention_norm, slice(count))
        yield from project(self.normed[:count], layer.qkv, None, self.qkv[:count])
        heads = self.qkv[:count].reshape(1, count, -1, spec.head_size)
        keys, values = spec.heads, spec.heads + spec.key_heads
        q, k, v = heads[:, :, :keys], heads[:, :, keys:values], heads[:, :, values:]
        arguments = {  # In the operator's order: passed by name, they would cost more.
            "q": q,
            "k_cache": self.keys[index],
            "v_cache": self.values[index],
            "k": k,
            "v": v,
            "rotary_cos": self.cos,
            "rotary_sin": self.sin,
            "cache_seqlens": self.length,
            **dict.fromkeys(["cache_batch_idx", "cache_leftpad", "block_table", "alibi_slopes"]),
            "softmax_scale": spec.score_scale(index),
            "causal": True,
            "window_size": (-1, -1),
            "softcap": 0.0,
            "rotary_interleaved": False,
            "num_splits": 0,
            "return_softmax_lse": False,
            "out": self.attended[:count].reshape(q.shape),
        }
        yield partial(ops.flash_attn_with_kvcache, *arguments.values())

    def mlp(self, layer: Layer, rows: slice) -> Calls:
        normed, hidden = self.normed[rows], self.hidden[rows]
        yield from self.normalise(layer.mlp_norm, rows)
        if self.spec.activation == "swiglu":
            yield from project(normed, layer.mlp_in, None, self.gate_up[rows])
            yield partial(ops.silu_and_mul, self.gate_up[rows], hidden)
        else:
            yield from project(normed, layer.mlp_in, self.spec.activation, hidden)
        yield from accumulate(hidden, layer.mlp_out, self.residual[rows])


def project(x: Array, linears: list[Linear], activation: str | None, out: Array) -> Calls:
    end = 0
    for linear in linears:
        start, end = end, end + linear.weight.shape[0]
        yield partial(ops.linear, x, linear.weight, linear.bias, activation, out[:, start:end])


def accumulate(x: Array, linear: Linear, residual: Array) -> Calls:
    yield partial(ops.gemm, x, linear.weight, residual, 1.0, 1.0, None, None, residual)
    if linear.bias is not None:
        yield partial(ops.add, residual, linear.bias, residual)
