"""Replacements for whole layers of a decoder, which save the cost of calling their children."""

from typing import Any

from infini.ops.torch.blocks import Block, call
from infini.ops.torch.replacement import Declined, shortcut_for
from torch import Tensor


class DecoderLayer(Block):
    """Its parts are a norm and the attention, then a norm and the MLP."""

    description = "decoder layer"
    # Once the cache has been updated, the stock path can't start again.
    refusals = (Declined,)

    def run_parts(self, module: Any, x: Tensor, options: dict[str, Any]) -> Tensor:
        if "past_key_values" in options:  # An old name, which the stock path translates.
            raise Declined
        first_norm, attention, second_norm, mlp = self.parts(module)
        # The user's code expects the arguments as the stock layer passes them.
        if not shortcut_for(attention):
            raise Declined
        x = x + call(attention, call(first_norm, x), **options)[0]
        out: Tensor = x + call(mlp, call(second_norm, x))
        return out


class LlamaLayer(DecoderLayer):
    def run(self, module: Any, *args: Tensor, **options: Any) -> Tensor:
        if len(args) != 1 or "attention_mask" not in options:
            raise Declined
        return self.run_parts(
            module, args[0], {"position_ids": None, "use_cache": False, **options}
        )


class Gpt2Layer(DecoderLayer):
    def run(
        self,
        module: Any,
        hidden_states: Tensor,
        cache: Any = None,
        attention_mask: Tensor | None = None,
        encoder_hidden_states: Tensor | None = None,
        encoder_attention_mask: Tensor | None = None,
        use_cache: bool | None = False,
        **options: Any,
    ) -> Tensor:
        if encoder_hidden_states is not None:
            raise Declined
        options.update(cache=cache, attention_mask=attention_mask, use_cache=use_cache)
        return self.run_parts(module, hidden_states, options)
