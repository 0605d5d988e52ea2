"""How an architecture is described to the loader and to the one forward pass."""

import dataclasses
from collections.abc import Callable

from infini.ops.llm.rotary import Rotary


@dataclasses.dataclass(frozen=True)
class Names:
    """Tensors' names, less `.weight` or `.bias`. The layer's index goes in the braces."""

    embedding: str
    attention_norm: str
    qkv: tuple[str, ...]
    attention_out: str
    mlp_norm: str
    # Their outputs, side by side, are the gate, if there is one, and then the values.
    mlp_in: tuple[str, ...]
    mlp_out: str
    norm: str
    head: str
    positions: str | None = None
    # Of each query head and each key head, before they are rotated.
    head_norms: tuple[str, ...] = ()
    # Of what attention and the MLP give, before it is added.
    output_norms: tuple[str, ...] = ()

    @property
    def attention(self) -> tuple[str, ...]:
        return *self.qkv, self.attention_out

    @property
    def mlp(self) -> tuple[str, ...]:
        return *self.mlp_in, self.mlp_out


@dataclasses.dataclass(frozen=True)
class Experts:
    """Gated MLPs, of which a router chooses some for each token."""

    # Tensors' names. One with a second pair of braces is an expert's, and any other a stack's.
    router: str
    gate_up: tuple[str, ...]
    down: str
    count: int
    chosen: int
    width: int
    # Whether the weights of the chosen ones are made to sum to 1.
    renormalize: bool = True
    # By the layer's index. The other layers have the plain MLP.
    in_layer: Callable[[int], bool] = lambda _: True


@dataclasses.dataclass(frozen=True)
class Attention:
    """What may differ from layer to layer."""

    rotary: Rotary | None = None
    # How many tokens a query sees, its own included. None is all.
    window: int | None = None
    # None is the usual 1 / √head_size.
    scale: float | None = None


@dataclasses.dataclass(frozen=True)
class Architecture:
    """A decoder whose layers normalise, attend and add; then normalise, run an MLP and add."""

    names: Names
    vocabulary: int
    context: int
    layers: int
    width: int
    mlp_width: int
    heads: int
    key_heads: int
    head_size: int
    eps: float
    # By the layer's index.
    attention: Callable[[int], Attention]
    # Whether the embedding may stand in for the head, or the head for the embedding.
    tied: bool
    # Those of `names` that have a bias. A norm with one is LayerNorm, and any other RMSNorm.
    biased: tuple[str, ...] = ()
    # By `linear`'s name for it. If the MLP is gated, it is the gate's.
    activation: str = "silu"
    gated: bool = True
    experts: Experts | None = None
    embedding_scale: float | None = None
    # Soft caps of attention's scores and of the logits. 0 is none.
    score_cap: float = 0.0
    logit_cap: float = 0.0

    # The rest tell how tensors are stored.

    # What to add to a norm's weights.
    norm_offset: float = 0.0
    # Those of `names` whose rows have the two elements that rotate together side by side.
    interleaved: tuple[str, ...] = ()
    # Whether the layers' matrices are [in, out].
    transposed: bool = False

    @property
    def qkv_widths(self) -> list[int]:
        widths = [heads * self.head_size for heads in (self.heads, self.key_heads, self.key_heads)]
        return widths if len(self.names.qkv) > 1 else [sum(widths)]

    @property
    def mlp_in_widths(self) -> list[int]:
        parts = len(self.names.mlp_in)
        return [(1 + self.gated) * self.mlp_width // parts] * parts
