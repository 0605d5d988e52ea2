"""The forward pass of every architecture, for a batch over a paged cache.

A token of a small model takes a few milliseconds and hundreds of calls, so the pass is not run but
listed: each call is bound to its buffers once, and the list is then gone through for each batch of
that shape. All that differs between two runs is in the batch's tensors.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from infini import ops
from infini.ops.llm.batch import Batch
from infini.ops.llm.cache import Cache
from infini.ops.llm.devices import Buffer, Call
from infini.ops.llm.model import Layer, Linear, Mixture, Mlp, Model, Norm

Calls = Iterator[Call]


class Forward:
    def __init__(self, model: Model, cache: Cache, batch: Batch) -> None:
        self.model, self.cache, self.batch = model, cache, batch
        self.spec = spec = model.architecture
        self.rows, self.indices, self.empty = batch.shape.rows, batch.indices, model.device.empty

        def buffer(width: int) -> Buffer:
            return self.empty((self.rows, width), model.dtype)

        self.residual, self.normed = buffer(spec.width), buffer(spec.width)
        self.qkv, self.attended = buffer(sum(spec.qkv_widths)), buffer(spec.heads * spec.head_size)
        self.gate_up, self.hidden = buffer(sum(spec.mlp_in_widths)), buffer(spec.mlp_width)
        self.logits = self.empty((batch.shape.outputs, spec.vocabulary), model.dtype)
        self.calls = list(self.forward())

    def run(self) -> Buffer:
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
            yield from self.accumulate(self.attended, layer.attention_out, layer.attention_out_norm)
            yield self.normalise(self.residual, layer.mlp_norm, self.normed)
            if isinstance(layer.mlp, Mixture):
                yield from self.mixture(layer.mlp)
            else:
                yield from self.mlp(layer.mlp, layer.mlp_out_norm)
        yield self.normalise(self.residual, model.norm, self.normed)
        yield partial(ops.linear, self.normed, model.head, None, self.logits)
        if self.spec.logit_cap:
            yield partial(ops.softcap, self.logits, self.spec.logit_cap, self.logits)

    def embed(self) -> Calls:
        model = self.model
        yield partial(ops.embedding, self.indices.tokens, model.embedding, self.residual)
        if model.positions is not None:
            yield partial(ops.embedding, self.indices.positions, model.positions, self.normed)
            yield partial(ops.add, self.residual, self.normed, self.residual)
        if self.spec.embedding_scale is not None:
            scale = model.device.upload(np.array([self.spec.embedding_scale], model.dtype))
            yield partial(ops.mul, self.residual, scale, self.residual)

    def keep_output_rows(self) -> Calls:
        """The calls that follow are bound to buffers with those rows alone."""
        count = len(self.logits)
        attended = self.empty((count, self.attended.shape[1]), self.model.dtype)
        residual = self.normed[:count]
        yield partial(ops.embedding, self.indices.output_rows, self.attended, attended)
        yield partial(ops.embedding, self.indices.output_rows, self.residual, residual)
        self.attended, self.residual, self.normed = attended, residual, self.residual[:count]
        self.gate_up, self.hidden = self.gate_up[:count], self.hidden[:count]

    def normalise(self, x: Buffer, norm: Norm, out: Buffer) -> Call:
        if norm.bias is None:
            return partial(ops.rms_norm, x, norm.weight, self.spec.eps, out)
        return partial(ops.layer_norm, x, norm.weight, norm.bias, self.spec.eps, out)

    def attend(self, index: int, layer: Layer) -> Calls:
        spec, batch, cache = self.spec, self.batch, self.cache
        attention = spec.attention(index)
        yield self.normalise(self.residual, layer.attention_norm, self.normed)
        yield from project(self.normed, layer.qkv, None, self.qkv)
        heads = self.qkv.reshape(self.rows, spec.heads + 2 * spec.key_heads, spec.head_size)
        first_key, first_value = spec.heads, spec.heads + spec.key_heads
        q, k, v = heads[:, :first_key], heads[:, first_key:first_value], heads[:, first_value:]
        for x, norm in zip((q, k), layer.head_norms, strict=False):
            yield self.normalise(x, norm, x)
        if attention.rotary is not None:
            table = self.model.rotary_table(attention.rotary, batch.max_seqlen_k)
            rotated = heads[:, :first_value], None, table, spec.head_size, True
            yield partial(ops.rotary_embedding, self.indices.positions, *rotated)
        keys, values = cache.keys[index], cache.values[index]
        encoding = cache.scale, cache.scale, cache.format
        yield partial(
            ops.reshape_and_cache_flash, k, v, self.indices.slots, *encoding, keys, values
        )
        arguments = {  # In the operator's order: passed by name, they would cost more.
            "q": q,
            "k": keys,
            "v": values,
            "cu_seqlens_q": self.indices.cu_seqlens_q,
            "cu_seqlens_k": self.indices.cu_seqlens_k,
            "alibi_slopes": None,
            "block_table": self.indices.block_table,
            "max_seqlen_q": batch.max_seqlen_q,
            "max_seqlen_k": batch.max_seqlen_k,
            "dropout_p": 0.0,
            "softmax_scale": attention.scale,
            "causal": True,
            "window_size": (attention.window - 1, 0) if attention.window else (-1, -1),
            "softcap": spec.score_cap,
            "deterministic": True,
            "return_attn_probs": False,
            "k_scale": cache.scale,
            "v_scale": cache.scale,
            "kv_cache_dtype": cache.format,
            "out": self.attended.reshape(q.shape),
        }
        yield partial(ops.flash_attn_varlen_func, *arguments.values())

    def mlp(self, mlp: Mlp, output_norm: Norm | None) -> Calls:
        activation = self.spec.activation
        if not self.spec.gated:
            yield from project(self.normed, mlp.inward, activation, self.hidden)
        else:
            yield from project(self.normed, mlp.inward, None, self.gate_up)
            if activation == "silu":
                yield partial(ops.silu_and_mul, self.gate_up, self.hidden)
            else:
                approximate = "tanh" if activation == "gelu_tanh" else "none"
                yield partial(ops.gelu_and_mul, self.gate_up, approximate, self.hidden)
        yield from self.accumulate(self.hidden, mlp.outward, output_norm)

    def mixture(self, mixture: Mixture) -> Calls:
        x, experts = self.normed, mixture.experts
        scores = self.empty((len(x), experts.count), self.model.dtype)
        weights, chosen = (self.empty((len(x), experts.chosen), t) for t in (np.float32, np.int32))
        matrices = mixture.gate_up, mixture.down
        yield partial(ops.linear, x, mixture.router, None, scores)
        yield partial(
            ops.topk_softmax, scores, None, None, experts.renormalize, weights, chosen, None
        )
        yield partial(ops.fused_moe, x, *matrices, weights, chosen, self.spec.activation, x)
        yield partial(ops.add, self.residual, x, self.residual)

    def accumulate(self, x: Buffer, linear: Linear, norm: Norm | None) -> Calls:
        residual = self.residual
        if norm is not None:
            yield partial(ops.linear, x, linear.weight, linear.bias, self.normed)
            yield self.normalise(self.normed, norm, self.normed)
            yield partial(ops.add, residual, self.normed, residual)
            return
        yield partial(ops.gemm, x, linear.weight, residual, 1.0, 1.0, None, None, residual)
        if linear.bias is not None:
            yield partial(ops.add, residual, linear.bias, residual)


def project(x: Buffer, linears: list[Linear], activation: str | None, out: Buffer) -> Calls:
    end = 0
    for linear in linears:
        start, end = end, end + linear.weight.shape[0]
        yield partial(ops.linear, x, linear.weight, linear.bias, activation, out[:, start:end])
