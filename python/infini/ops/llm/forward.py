"""The forward pass of every architecture, for a batch over a paged cache.

A token of a small model takes a few milliseconds and hundreds of calls, so the pass is not run but
listed: each call is bound to its buffers once, and the list is then gone through for each batch of
that shape. All that differs between two runs is in the batch's tensors.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from infini import ops
from infini.ops.llm.batch import Batch
from infini.ops.llm.cache import Cache
from infini.ops.llm.checkpoint import Array
from infini.ops.llm.model import Layer, Linear, Model, Norm

Calls = Iterator[Callable[[], object]]


class Forward:
    def __init__(self, model: Model, cache: Cache, batch: Batch) -> None:
        self.model, self.cache, self.batch = model, cache, batch
        self.spec = spec = model.architecture
        self.rows = batch.shape.rows

        def buffer(width: int) -> Array:
            return np.empty((self.rows, width), model.dtype)

        self.residual, self.normed = buffer(spec.width), buffer(spec.width)
        self.qkv, self.attended = buffer(sum(spec.qkv_widths)), buffer(spec.heads * spec.head_size)
        self.gate_up, self.hidden = buffer(sum(spec.mlp_in_widths)), buffer(spec.mlp_width)
        # Each row has its own cosines and sines, so no table grows with the context.
        self.row_numbers = np.arange(self.rows, dtype=np.int32)
        self.cos_sin = np.empty((self.rows, spec.head_size), np.float32)
        self.logits = np.empty((batch.shape.outputs, spec.vocabulary), model.dtype)
        self.calls = list(self.forward())

    def run(self) -> Array:
        """Stores the batch's keys and values, and gives the logits of its output rows."""
        for call in self.calls:
            call()
        return self.logits

    def forward(self) -> Calls:
        model = self.model
        yield from self.embed()
        for index, layer in enumerate(model.layers):
            yield from self.attend(index, layer)
            if layer is model.layers[-1] and len(self.logits) < self.rows:
                yield from self.keep_output_rows()  # The others were needed only for the cache.
            yield from accumulate(self.attended, layer.attention_out, self.residual)
            yield from self.mlp(layer)
        yield from self.normalise(model.norm)
        yield partial(ops.linear, self.normed, model.head, None, self.logits)

    def embed(self) -> Calls:
        model, batch = self.model, self.batch
        yield partial(ops.embedding, batch.tokens, model.embedding, self.residual)
        if model.positions is not None:
            yield partial(ops.embedding, batch.positions, model.positions, self.normed)
            yield partial(ops.add, self.residual, self.normed, self.residual)
        if self.spec.rotary_frequencies is not None:
            yield partial(tabulate, batch.positions, self.spec.rotary_frequencies, self.cos_sin)

    def keep_output_rows(self) -> Calls:
        """The calls that follow are bound to buffers with those rows alone."""
        count = len(self.logits)
        attended, residual = np.empty_like(self.attended[:count]), self.normed[:count]
        yield partial(ops.embedding, self.batch.output_rows, self.attended, attended)
        yield partial(ops.embedding, self.batch.output_rows, self.residual, residual)
        self.attended, self.residual, self.normed = attended, residual, self.residual[:count]
        self.gate_up, self.hidden = self.gate_up[:count], self.hidden[:count]

    def normalise(self, norm: Norm) -> Calls:
        x, out = self.residual, self.normed
        if norm.bias is None:
            yield partial(ops.rms_norm, x, norm.weight, self.spec.eps, out)
        else:
            yield partial(ops.layer_norm, x, norm.weight, norm.bias, self.spec.eps, out)

    def attend(self, index: int, layer: Layer) -> Calls:
        spec, batch, cache = self.spec, self.batch, self.cache
        yield from self.normalise(layer.attention_norm)
        yield from project(self.normed, layer.qkv, None, self.qkv)
        heads = self.qkv.reshape(self.rows, spec.heads + 2 * spec.key_heads, spec.head_size)
        first_key, first_value = spec.heads, spec.heads + spec.key_heads
        q, k, v = heads[:, :first_key], heads[:, first_key:first_value], heads[:, first_value:]
        if spec.rotary_frequencies is not None:
            rotated = heads[:, :first_value], None, self.cos_sin, spec.head_size, True
            yield partial(ops.rotary_embedding, self.row_numbers, *rotated)
        keys, values = cache.keys[index], cache.values[index]
        encoding = cache.scale, cache.scale, cache.format
        yield partial(ops.reshape_and_cache_flash, k, v, batch.slots, *encoding, keys, values)
        arguments = {  # In the operator's order: passed by name, they would cost more.
            "q": q,
            "k": keys,
            "v": values,
            "cu_seqlens_q": batch.cu_seqlens_q,
            "cu_seqlens_k": batch.cu_seqlens_k,
            "alibi_slopes": None,
            "block_table": batch.block_table,
            "max_seqlen_q": batch.max_seqlen_q,
            "max_seqlen_k": batch.max_seqlen_k,
            "dropout_p": 0.0,
            "softmax_scale": spec.score_scale(index),
            "causal": True,
            "window_size": (-1, -1),
            "softcap": 0.0,
            "deterministic": True,
            "return_attn_probs": False,
            "k_scale": cache.scale,
            "v_scale": cache.scale,
            "kv_cache_dtype": cache.format,
            "out": self.attended.reshape(q.shape),
        }
        yield partial(ops.flash_attn_varlen_func, *arguments.values())

    def mlp(self, layer: Layer) -> Calls:
        yield from self.normalise(layer.mlp_norm)
        if self.spec.activation == "swiglu":
            yield from project(self.normed, layer.mlp_in, None, self.gate_up)
            yield partial(ops.silu_and_mul, self.gate_up, self.hidden)
        else:
            yield from project(self.normed, layer.mlp_in, self.spec.activation, self.hidden)
        yield from accumulate(self.hidden, layer.mlp_out, self.residual)


def tabulate(positions: Array, frequencies: Array, cos_sin: Array) -> None:
    angles = positions[:, None] * frequencies
    cos_sin[:, : len(frequencies)], cos_sin[:, len(frequencies) :] = np.cos(angles), np.sin(angles)


def project(x: Array, linears: list[Linear], activation: str | None, out: Array) -> Calls:
    end = 0
    for linear in linears:
        start, end = end, end + linear.weight.shape[0]
        yield partial(ops.linear, x, linear.weight, linear.bias, activation, out[:, start:end])


def accumulate(x: Array, linear: Linear, residual: Array) -> Calls:
    yield partial(ops.gemm, x, linear.weight, residual, 1.0, 1.0, None, None, residual)
    if linear.bias is not None:
        yield partial(ops.add, residual, linear.bias, residual)
