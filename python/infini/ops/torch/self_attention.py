"""Replacements for self-attention blocks, whose stock code is dozens of small operations."""

from typing import Any

import torch
from infini import ops
from infini.ops.torch import attention_setting, rotary
from infini.ops.torch.blocks import Block, call, child, normalise, project, skip_dropout
from infini.ops.torch.replacement import REFUSALS, Declined
from torch import Tensor


def heads(x: Tensor, size: int, parts: int = 1) -> list[Tensor]:
    """Parts of a contiguous [batch, length, width] as [batch, heads, length, size], a step each."""
    batch, length, width = x.shape
    part = width // parts
    shape, strides = (batch, part // size, length, size), (length * width, size, width, 1)
    return [x.as_strided(shape, strides, index * part) for index in range(parts)]


class SelfAttention(Block):
    description = "self-attention"
    # Once the cache has been updated, the stock path can't start again.
    refusals = (Declined,)

    def objection(self, module: Any) -> str | None:
        is_ours = attention_setting.our_function(module)
        return None if is_ours else "the model's attention is not ours"

    def prepare(self, module: Any, x: Tensor, rotation: Any) -> list[Tensor]:
        """The query, key and value."""
        raise NotImplementedError

    def attend(
        self,
        module: Any,
        x: Tensor,
        mask: Tensor | None,
        cache: Any,
        options: dict[str, Any],
        rotation: Any = None,
    ) -> Tensor:
        """All but the last projection."""
        function = attention_setting.our_function(module)
        # "past_key_values" is an old name, which the stock path translates.
        if function is None or module.training or "past_key_values" in options:
            raise Declined
        if x.ndim != 3 or hasattr(cache, "self_attention_cache"):
            raise Declined
        try:
            q, k, v = self.prepare(module, x, rotation)
        except REFUSALS:
            raise Declined from None
        if cache is not None:
            k, v = cache.update(k, v, module.layer_idx, kwargs=options)
        out: Tensor = function(module, q, k, v, mask, 0.0, module.scaling, **options)[0]
        return out.flatten(2)


class BertAttention(SelfAttention):
    def prepare(self, module: Any, x: Tensor, rotation: None) -> list[Tensor]:
        projections = [project(part, x) for part in self.parts(module)]
        return [heads(one, module.attention_head_size)[0] for one in projections]

    def run(
        self,
        module: Any,
        hidden_states: Tensor,
        attention_mask: Tensor | None = None,
        cache: Any = None,
        **options: Any,
    ) -> tuple[Tensor, None]:
        return self.attend(module, hidden_states, attention_mask, cache, options), None


class Gpt2Attention(SelfAttention):
    def objection(self, module: Any) -> str | None:
        return "it is cross-attention" if module.is_cross_attention else super().objection(module)

    def prepare(self, module: Any, x: Tensor, rotation: None) -> list[Tensor]:
        joint, dropout = self.parts(module)
        skip_dropout(dropout)
        return heads(project(joint, x), module.head_dim, 3)

    def run(
        self,
        module: Any,
        hidden_states: Tensor,
        cache: Any = None,
        attention_mask: Tensor | None = None,
        encoder_hidden_states: Tensor | None = None,
        encoder_attention_mask: Tensor | None = None,
        output_attentions: bool | None = False,
        **options: Any,
    ) -> tuple[Tensor, None]:
        if encoder_hidden_states is not None:
            raise Declined
        out = self.attend(module, hidden_states, attention_mask, cache, options)
        return call(child(module, "c_proj"), out), None


class LlamaAttention(SelfAttention):
    """Its parts are the projections of q, k and v, and perhaps the norms of q and k."""

    description = "self-attention with rotary_embedding"
    operators = ("linear", "rotary_embedding")

    def prepare(self, module: Any, x: Tensor, rotation: Any) -> list[Tensor]:
        size = module.head_dim
        table, positions = rotary.table_and_positions(rotation, x, size)
        q_proj, k_proj, v_proj, *norms = self.parts(module)
        q, k, v = project(q_proj, x), project(k_proj, x), project(v_proj, x)
        if norms:
            q = normalise(norms[0], torch.unflatten(q, 2, (-1, size))).flatten(2)
            k = normalise(norms[1], torch.unflatten(k, 2, (-1, size))).flatten(2)
        ops.rotary_embedding(positions, q, k, table, size, True)
        return [*heads(q, size), *heads(k, size), *heads(v, size)]

    def run(
        self,
        module: Any,
        hidden_states: Tensor,
        position_embeddings: Any = None,
        attention_mask: Tensor | None = None,
        cache: Any = None,
        **options: Any,
    ) -> tuple[Tensor, None]:
        out = self.attend(
            module, hidden_states, attention_mask, cache, options, position_embeddings
        )
        return call(child(module, "o_proj"), out), None
