"""Each architecture as a short description, which the one forward pass follows."""

import dataclasses
from collections.abc import Callable

import numpy as np
from infini.ops.llm.settings import Settings
from numpy.typing import NDArray

Frequencies = NDArray[np.float64]


@dataclasses.dataclass(frozen=True)
class Names:
    """Tensors' names, less `.weight` or `.bias`. The layer's index goes in the braces."""

    embedding: str
    attention_norm: str
    qkv: tuple[str, ...]
    attention_out: str
    mlp_norm: str
    # The gate and then the values, or only values.
    mlp_in: tuple[str, ...]
    mlp_out: str
    norm: str
    head: str
    positions: str | None = None

    @property
    def attention(self) -> tuple[str, ...]:
        return *self.qkv, self.attention_out

    @property
    def mlp(self) -> tuple[str, ...]:
        return *self.mlp_in, self.mlp_out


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
    # Those of `names` that have a bias. A norm with one is LayerNorm, and any other RMSNorm.
    biased: tuple[str, ...]
    # Whether the embedding may stand in for the head, or the head for the embedding.
    tied: bool
    # One that `linear` takes, or "swiglu" for SiLU of a gate times the values.
    activation: str = "swiglu"
    # In radians a position, for each element of a head's first half and its twin in the second.
    rotary_frequencies: Frequencies | None = None
    # Those of `names` whose rows are stored with each of these twins side by side.
    interleaved: tuple[str, ...] = ()
    # By the layer's index. None is the usual 1 / √head_size.
    score_scale: Callable[[int], float | None] = lambda _: None
    # Whether the layers' matrices are stored [in, out].
    transposed: bool = False

    @property
    def qkv_widths(self) -> list[int]:
        widths = [heads * self.head_size for heads in (self.heads, self.key_heads, self.key_heads)]
        return widths if len(self.names.qkv) > 1 else [sum(widths)]

    @property
    def mlp_in_widths(self) -> list[int]:
        return [self.mlp_width] * len(self.names.mlp_in)


def divisor(settings: Settings, key: str, default: int, total: int) -> int:
    size = settings.size(key, default)
    return size if total % size == 0 else settings.refuse(key, f"a divisor of {total}")


def rotary_head_size(settings: Settings, key: str, default: int) -> int:
    size = settings.optional_size(key) or default
    return size if size % 2 == 0 else settings.refuse(key, "an even size, for rotary embedding")


def rotary_frequencies(base: float, head_size: int) -> Frequencies:
    return base ** -(np.arange(0, head_size, 2) / head_size)


def scaled_frequencies(config: Settings, head_size: int, context: int) -> Frequencies:
    rope = config.section(
        "rope_scaling" if config.values.get("rope_scaling") else "rope_parameters"
    )
    for settings in (config, rope):
        settings.require_neutral({"partial_rotary_factor": 1, "full_attention": None})
    base = (rope if "rope_theta" in rope.values else config).positive("rope_theta", 10000)
    frequencies = rotary_frequencies(base, head_size)

    key = "rope_type" if "rope_type" in rope.values else "type"
    kind = rope.choice(key, ["default", "linear", "llama3"], "default")
    if kind == "linear":
        frequencies /= rope.positive("factor")
    elif kind == "llama3":  # Only the slow ones are slowed further.
        key = "original_max_position_embeddings"
        original = config.optional_size(key) or rope.optional_size(key) or context
        turns = frequencies * original / (2 * np.pi)
        low, high = rope.positive("low_freq_factor"), rope.positive("high_freq_factor")
        if high < low:
            rope.refuse("high_freq_factor", f"at least low_freq_factor, {low}")
        frequencies *= np.interp(turns, [low, high], [1 / rope.positive("factor"), 1])
    return frequencies


def llama(config: Settings) -> Architecture:
    names = Names(
        embedding="embed_tokens",
        attention_norm="layers.{}.input_layernorm",
        qkv=tuple(f"layers.{{}}.self_attn.{part}_proj" for part in "qkv"),
        attention_out="layers.{}.self_attn.o_proj",
        mlp_norm="layers.{}.post_attention_layernorm",
        mlp_in=("layers.{}.mlp.gate_proj", "layers.{}.mlp.up_proj"),
        mlp_out="layers.{}.mlp.down_proj",
        norm="norm",
        head="lm_head",
    )
    config.choice("hidden_act", ["silu", "swish"], "silu")
    width, context = config.size("hidden_size", 4096), config.size("max_position_embeddings", 2048)
    heads = divisor(config, "num_attention_heads", 32, width)
    key_heads = config.optional_size("num_key_value_heads") or heads
    if heads % key_heads:
        config.refuse("num_key_value_heads", f"a divisor of {heads}")
    head_size = rotary_head_size(config, "head_dim", width // heads)
    return Architecture(
        names,
        vocabulary=config.size("vocab_size", 32000),
        context=context,
        layers=config.size("num_hidden_layers", 32),
        width=width,
        mlp_width=config.size("intermediate_size", 11008),
        heads=heads,
        key_heads=key_heads,
        head_size=head_size,
        eps=config.number("rms_norm_eps", 1e-6),
        biased=(
            *(names.attention if config.flag("attention_bias", False) else ()),
            *(names.mlp if config.flag("mlp_bias", False) else ()),
        ),
        tied=config.flag("tie_word_embeddings", False),
        rotary_frequencies=scaled_frequencies(config, head_size, context),
    )


def gpt2(config: Settings) -> Architecture:
    names = Names(
        embedding="wte",
        positions="wpe",
        attention_norm="h.{}.ln_1",
        qkv=("h.{}.attn.c_attn",),
        attention_out="h.{}.attn.c_proj",
        mlp_norm="h.{}.ln_2",
        mlp_in=("h.{}.mlp.c_fc",),
        mlp_out="h.{}.mlp.c_proj",
        norm="ln_f",
        head="lm_head",
    )
    activations = {name: name for name in ("gelu", "relu", "silu")}
    activations |= {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}

    def key(own: str, common: str) -> str:
        return common if common in config.values else own

    width = config.size(key("n_embd", "hidden_size"), 768)
    heads = divisor(config, key("n_head", "num_attention_heads"), 12, width)
    scale = (width // heads) ** -0.5 if config.flag("scale_attn_weights", True) else 1.0
    by_layer = config.flag("scale_attn_by_inverse_layer_idx", False)
    return Architecture(
        names,
        vocabulary=config.size("vocab_size", 50257),
        context=config.size(key("n_positions", "max_position_embeddings"), 1024),
        layers=config.size(key("n_layer", "num_hidden_layers"), 12),
        width=width,
        mlp_width=config.optional_size("n_inner") or 4 * width,
        heads=heads,
        key_heads=heads,
        head_size=width // heads,
        eps=config.number("layer_norm_epsilon", 1e-5),
        biased=(*names.attention, *names.mlp, names.attention_norm, names.mlp_norm, names.norm),
        tied=config.flag("tie_word_embeddings", True),
        activation=activations[config.choice("activation_function", activations, "gelu_new")],
        score_scale=lambda index: scale / (index + 1) if by_layer else scale,
        transposed=True,
    )


def gguf_llama(metadata: Settings, shapes: dict[str, tuple[int, ...]]) -> Architecture:
    """`metadata` has the keys under `llama.`. Only the tensors tell of biases and of tying."""
    names = Names(
        embedding="token_embd",
        attention_norm="blk.{}.attn_norm",
        qkv=tuple(f"blk.{{}}.attn_{part}" for part in "qkv"),
        attention_out="blk.{}.attn_output",
        mlp_norm="blk.{}.ffn_norm",
        mlp_in=("blk.{}.ffn_gate", "blk.{}.ffn_up"),
        mlp_out="blk.{}.ffn_down",
        norm="output_norm",
        head="output",
    )
    width, heads = metadata.size("embedding_length"), metadata.size("attention.head_count")
    head_size = rotary_head_size(metadata, "attention.key_length", width // heads)
    metadata.require_neutral(
        {"attention.value_length": head_size, "rope.dimension_count": head_size}
        | {"attention.causal": True, "expert_count": 0, "expert_used_count": 0}
    )
    frequencies = rotary_frequencies(metadata.positive("rope.freq_base", 10000), head_size)
    factor = metadata.number("rope.scaling.factor", metadata.number("rope.scale_linear", 0))
    if metadata.choice("rope.scaling.type", ["none", "linear"], "linear") == "linear":
        frequencies /= factor or 1
    projections = *names.attention, *names.mlp
    return Architecture(
        names,
        vocabulary=metadata.size("vocab_size", shapes.get("token_embd.weight", [0])[0]),
        context=metadata.size("context_length"),
        layers=metadata.size("block_count"),
        width=width,
        mlp_width=metadata.size("feed_forward_length"),
        heads=heads,
        key_heads=divisor(metadata, "attention.head_count_kv", heads, heads),
        head_size=head_size,
        eps=metadata.number("attention.layer_norm_rms_epsilon"),
        biased=tuple(name for name in projections if f"{name.format(0)}.bias" in shapes),
        tied="output.weight" not in shapes,
        rotary_frequencies=frequencies,
        interleaved=names.qkv[:2],
    )


# By config.json's `model_type`, with the token that ends a text unless the files name another.
FOLDER_ARCHITECTURES = {"llama": (llama, 2), "gpt2": (gpt2, 50256)}
# By `general.architecture`.
GGUF_ARCHITECTURES = {"llama": gguf_llama}
