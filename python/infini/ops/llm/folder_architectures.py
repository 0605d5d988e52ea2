"""Each architecture that config.json may name, with the defaults that transformers has for it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from infini.ops.llm import rotary
from infini.ops.llm.architectures import Architecture, Attention, Experts, Names
from infini.ops.llm.rotary import Rotary
from infini.ops.llm.settings import Settings

NAMES = Names(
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
HEAD_NORMS = ("layers.{}.self_attn.q_norm", "layers.{}.self_attn.k_norm")
GATES = {"silu": "silu", "swish": "silu", "gelu": "gelu"}
GATES |= {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh"}
FULL, SLIDING = "full_attention", "sliding_attention"


class Defaults(NamedTuple):
    """For keys that the file lacks. These are Llama's."""

    vocabulary: int = 32000
    context: int = 2048
    layers: int = 32
    width: int = 4096
    mlp_width: int = 11008
    heads: int = 32
    key_heads: int | None = None
    head_size: int | None = None
    eps: float = 1e-6
    tied: bool = False
    activation: tuple[str, str] = ("hidden_act", "silu")


MISTRAL = Defaults(context=131072, mlp_width=14336, key_heads=8)
QWEN = Defaults(151936, 32768, mlp_width=22016, key_heads=32)
QWEN_MOE = QWEN._replace(layers=24, width=2048, mlp_width=6144, key_heads=4)
GEMMA = Defaults(
    256000, 8192, layers=26, width=2304, mlp_width=9216, heads=8, key_heads=4
)._replace(head_size=256, tied=True, activation=("hidden_activation", "gelu_pytorch_tanh"))
PHI = Defaults(32064, 4096, width=3072, mlp_width=8192, eps=1e-5)


def llama(config: Settings) -> Architecture:
    config.require_neutral({"sliding_window": None})
    spec = decoder(config, Defaults())
    biased = attention_biases(config) + (NAMES.mlp if config.flag("mlp_bias", False) else ())
    return replace(spec, attention=alike(scaled_rotary(config, spec)), biased=biased)


def mistral(config: Settings) -> Architecture:
    spec, window = decoder(config, MISTRAL), config.optional_size("sliding_window", 4096)
    return replace(spec, attention=alike(scaled_rotary(config, spec), window))


def mixtral(config: Settings) -> Architecture:
    spec, window = (
        decoder(config, MISTRAL._replace(eps=1e-5)),
        config.optional_size("sliding_window"),
    )
    block = "layers.{}.block_sparse_moe"
    gate, down, up = (f"{block}.experts.{{}}.w{number}" for number in "123")
    count = config.size(config.either("num_experts", "num_local_experts"), 8)
    chosen = config.at_most("num_experts_per_tok", count, 2)
    experts = Experts(f"{block}.gate", (gate, up), down, count, chosen, spec.mlp_width)
    return replace(spec, attention=alike(scaled_rotary(config, spec, 1e6), window), experts=experts)


def qwen2(config: Settings, defaults: Defaults = QWEN) -> Architecture:
    spec, window = decoder(config, defaults), qwen_window(config)
    first = config.number("max_window_layers", 28) if window else math.inf
    full = Attention(scaled_rotary(config, spec))
    attention = by_type(config, spec, full, replace(full, window=window), lambda i: i >= first)
    return replace(spec, attention=attention, biased=NAMES.qkv)


def qwen3(config: Settings) -> Architecture:
    spec = qwen2(config, QWEN._replace(head_size=128))
    names = replace(NAMES, head_norms=HEAD_NORMS)
    return replace(spec, names=names, biased=attention_biases(config))


def qwen3_moe(config: Settings) -> Architecture:
    spec, step = decoder(config, QWEN_MOE), config.size("decoder_sparse_step", 1)
    dense = config.items("mlp_only_layers", int) if config.values.get("mlp_only_layers") else []
    gate, up, down = (name.replace("mlp", "mlp.experts.{}") for name in NAMES.mlp)
    experts = Experts(
        router="layers.{}.mlp.gate",
        gate_up=(gate, up),
        down=down,
        count=(count := config.size(config.either("num_local_experts", "num_experts"), 128)),
        chosen=config.at_most("num_experts_per_tok", count, 8),
        width=config.size("moe_intermediate_size", 768),
        renormalize=config.flag("norm_topk_prob", False),
        in_layer=lambda index: index not in dense and (index + 1) % step == 0,
    )
    return replace(
        spec,
        names=replace(NAMES, head_norms=HEAD_NORMS),
        attention=alike(scaled_rotary(config, spec), qwen_window(config)),
        biased=attention_biases(config),
        experts=experts,
    )


def gemma2(config: Settings) -> Architecture:
    spec = gemma(config, GEMMA)
    both = scaled_rotary(config, spec)
    return replace(
        spec,
        attention=gemma_attention(config, spec, both, both, period=2),
        score_cap=soft_cap(config, "attn_logit_softcapping", 50),
        logit_cap=soft_cap(config, "final_logit_softcapping", 30),
    )


def gemma3_text(config: Settings) -> Architecture:
    spec = gemma(config, GEMMA._replace(vocabulary=262208, context=131072))
    ropes = config.section("rope_parameters")
    if ropes.values.keys() - {FULL, SLIDING}:
        config.refuse("rope_parameters", f"an object for each of {FULL} and {SLIDING}")
    full, sliding = ropes.section(FULL), ropes.section(SLIDING)
    if (scaling := config.section("rope_scaling")).values:
        full = replace(scaling, values={"rope_type": "default", **full.values, **scaling.values})
    attention = gemma_attention(
        config,
        spec,
        read_rotary(config, full, spec, config.positive("rope_theta", 1e6)),
        read_rotary(config, sliding, spec, config.positive("rope_local_base_freq", 1e4)),
        period=config.size("sliding_window_pattern", 6),
    )
    return replace(
        spec,
        names=replace(spec.names, head_norms=HEAD_NORMS),
        attention=attention,
        logit_cap=soft_cap(config, "final_logit_softcapping", None),
    )


def gemma3(config: Settings) -> Architecture:
    """The language model of one that also sees images."""
    text = config.section("text_config")
    text.require_neutral({"final_logit_softcapping": None})
    return replace(gemma3_text(text), tied=config.flag("tie_word_embeddings", True))


def phi3(config: Settings) -> Architecture:
    spec, rope = decoder(config, PHI), rope_section(config)
    holder = rope if "partial_rotary_factor" in rope.values else config
    size = int(spec.head_size * holder.positive("partial_rotary_factor", 1))
    if size % 2 or not 0 < size <= spec.head_size:
        holder.refuse("partial_rotary_factor", f"an even part of the head size, {spec.head_size}")
    base = rope.positive("rope_theta", config.positive("rope_theta", 1e4))
    rotation, context = rotary.plain(base, size), spec.context
    kinds = ["default", "longrope", "su", "yarn"]
    if rope.choice(rope.either("rope_type", "type"), kinds, "default") != "default":
        # Past its first context LongRoPE turns earlier keys anew, which no cache can follow.
        original = config.size("original_max_position_embeddings", 4096)
        factor = rope.optional_positive("factor") or context / original
        gain = math.sqrt(1 + math.log(max(factor, 1), max(original, 2)))
        divisors = rope.positives("short_factor", size // 2)
        rotation = rotation.slowed(divisors, rope.optional_positive("attention_factor") or gain)
        context = min(context, original)
    names = replace(
        NAMES, qkv=("layers.{}.self_attn.qkv_proj",), mlp_in=("layers.{}.mlp.gate_up_proj",)
    )
    attention = alike(rotation, config.optional_size("sliding_window"))
    return replace(spec, names=names, context=context, attention=attention)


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
    config.require_neutral({"sliding_window": None})
    activations = GATES | {"relu": "relu"}
    width = config.size(config.either("hidden_size", "n_embd"), 768)
    heads = config.divisor(config.either("num_attention_heads", "n_head"), width, 12)
    scale = (width // heads) ** -0.5 if config.flag("scale_attn_weights", True) else 1.0
    by_layer = config.flag("scale_attn_by_inverse_layer_idx", False)
    return Architecture(
        names,
        vocabulary=config.size("vocab_size", 50257),
        context=config.size(config.either("max_position_embeddings", "n_positions"), 1024),
        layers=config.size(config.either("num_hidden_layers", "n_layer"), 12),
        width=width,
        mlp_width=config.optional_size("n_inner") or 4 * width,
        heads=heads,
        key_heads=heads,
        head_size=width // heads,
        eps=config.number("layer_norm_epsilon", 1e-5),
        attention=lambda index: Attention(scale=scale / (index + 1) if by_layer else scale),
        biased=(*names.attention, *names.mlp, names.attention_norm, names.mlp_norm, names.norm),
        tied=config.flag("tie_word_embeddings", True),
        activation=activations[config.choice("activation_function", activations, "gelu_new")],
        gated=False,
        transposed=True,
    )


# By config.json's `model_type`, with the token that ends a text unless the files name another.
ARCHITECTURES: dict[str, tuple[Callable[[Settings], Architecture], int | None]] = {
    "gemma2": (gemma2, 1),
    "gemma3": (gemma3, 1),
    "gemma3_text": (gemma3_text, 1),
    "gpt2": (gpt2, 50256),
    "llama": (llama, 2),
    "mistral": (mistral, 2),
    "mixtral": (mixtral, 2),
    "phi3": (phi3, 32000),
    "qwen2": (qwen2, None),
    "qwen3": (qwen3, None),
    "qwen3_moe": (qwen3_moe, None),
}


def decoder(config: Settings, defaults: Defaults) -> Architecture:
    """The keys that all but GPT-2 share."""
    width = config.size("hidden_size", defaults.width)
    head_size = config.optional_size("head_dim", defaults.head_size)
    heads = config.size("num_attention_heads", defaults.heads)
    if head_size is None:
        head_size = width // config.divisor("num_attention_heads", width, defaults.heads)
    if head_size % 2:
        config.refuse("head_dim", "an even size, for rotary embedding")
    key_heads = config.optional_size("num_key_value_heads", defaults.key_heads) or heads
    if heads % key_heads:
        config.refuse("num_key_value_heads", f"a divisor of num_attention_heads, {heads}")
    activation_key, activation = defaults.activation
    return Architecture(
        NAMES,
        vocabulary=config.size("vocab_size", defaults.vocabulary),
        context=config.size("max_position_embeddings", defaults.context),
        layers=config.size("num_hidden_layers", defaults.layers),
        width=width,
        mlp_width=config.size("intermediate_size", defaults.mlp_width),
        heads=heads,
        key_heads=key_heads,
        head_size=head_size,
        eps=config.number("rms_norm_eps", defaults.eps),
        attention=alike(None),
        tied=config.flag("tie_word_embeddings", defaults.tied),
        activation=GATES[config.choice(activation_key, GATES, activation)],
    )


def gemma(config: Settings, defaults: Defaults) -> Architecture:
    config.require_neutral({"use_bidirectional_attention": False})
    spec = decoder(config, defaults)
    names = replace(
        NAMES,
        mlp_norm="layers.{}.pre_feedforward_layernorm",
        output_norms=("layers.{}.post_attention_layernorm", "layers.{}.post_feedforward_layernorm"),
    )
    biased, scale = attention_biases(config), math.sqrt(spec.width)
    return replace(spec, names=names, biased=biased, embedding_scale=scale, norm_offset=1.0)


def gemma_attention(
    config: Settings, spec: Architecture, full: Rotary, sliding: Rotary, period: int
) -> Callable[[int], Attention]:
    window = config.optional_size("sliding_window", 4096)
    scale = config.positive("query_pre_attn_scalar", 256) ** -0.5
    kinds = Attention(full, None, scale), Attention(sliding, window, scale)
    return by_type(config, spec, *kinds, lambda index: (index + 1) % period > 0)


def attention_biases(config: Settings) -> tuple[str, ...]:
    return NAMES.attention if config.flag("attention_bias", False) else ()


def soft_cap(config: Settings, key: str, default: float | None) -> float:
    return config.optional_positive(key, default) or 0.0


def qwen_window(config: Settings) -> int | None:
    is_used = config.flag("use_sliding_window", False)
    return config.optional_size("sliding_window", 4096) if is_used else None


def alike(rotation: Rotary | None, window: int | None = None) -> Callable[[int], Attention]:
    return lambda _: Attention(rotation, window)


def by_type(
    config: Settings,
    spec: Architecture,
    full: Attention,
    sliding: Attention,
    usually_slides: Callable[[int], bool],
) -> Callable[[int], Attention]:
    if config.values.get("layer_types") is None:
        return lambda index: sliding if usually_slides(index) else full
    types = config.items("layer_types", str)
    if len(types) != spec.layers or not set(types) <= {FULL, SLIDING}:
        config.refuse("layer_types", f"{FULL} or {SLIDING} for each of {spec.layers} layers")
    return lambda index: sliding if types[index] == SLIDING else full


def rope_section(config: Settings) -> Settings:
    return config.section(
        "rope_scaling" if config.values.get("rope_scaling") else "rope_parameters"
    )


def scaled_rotary(config: Settings, spec: Architecture, usual_base: float = 1e4) -> Rotary:
    return read_rotary(
        config, rope_section(config), spec, config.positive("rope_theta", usual_base)
    )


def read_rotary(config: Settings, rope: Settings, spec: Architecture, usual_base: float) -> Rotary:
    for settings in (config, rope):
        settings.require_neutral({"partial_rotary_factor": 1, FULL: None, SLIDING: None})
    base, size = rope.positive("rope_theta", usual_base), spec.head_size
    kinds = ["default", "linear", "llama3", "yarn"]
    kind = rope.choice(rope.either("rope_type", "type"), kinds, "default")
    if kind in ("default", "linear"):
        return rotary.plain(base, size).slowed(rope.positive("factor") if kind == "linear" else 1)

    key = "original_max_position_embeddings"
    original = config.optional_size(key) or rope.optional_size(key) or spec.context
    if kind == "llama3":
        low, high = rope.positive("low_freq_factor"), rope.positive("high_freq_factor")
        if high < low:
            rope.refuse("high_freq_factor", f"at least low_freq_factor, {low}")
        return rotary.llama3(base, size, rope.positive("factor"), original, low, high)

    rope.require_neutral({"truncate": True})
    if base <= 1:
        rope.refuse("rope_theta", "more than 1, for YaRN")
    factor = rope.optional_positive("factor") or spec.context / original
    gain = rotary.yarn_gain(factor)
    if rope.values.get("mscale") and rope.values.get("mscale_all_dim"):
        gain = rotary.yarn_gain(factor, rope.positive("mscale"))
        gain /= rotary.yarn_gain(factor, rope.positive("mscale_all_dim"))
    gain = rope.optional_positive("attention_factor") or gain
    low, high = rope.optional_positive("beta_slow") or 1, rope.optional_positive("beta_fast") or 32
    return rotary.yarn(base, size, factor, original, low, high, gain)
