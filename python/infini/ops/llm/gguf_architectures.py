"""Each architecture that a GGUF file may name.

A description gets the keys under that name, and the tensors, of which it removes those that hold
settings. Only the tensors tell of biases and of tying.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from infini.ops.llm import rotary
from infini.ops.llm.architectures import Architecture, Attention, Experts, Names
from infini.ops.llm.checkpoint import Array, Stored
from infini.ops.llm.rotary import Rotary
from infini.ops.llm.settings import Settings

Tensors = dict[str, Stored]
NAMES = Names(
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
FUSED_NAMES = replace(NAMES, qkv=("blk.{}.attn_qkv",), mlp_in=("blk.{}.ffn_up",))
HEAD_NORMS = ("blk.{}.attn_q_norm", "blk.{}.attn_k_norm")
OUTPUT_NORMS = ("blk.{}.post_attention_norm", "blk.{}.post_ffw_norm")
RMS_EPS = "attention.layer_norm_rms_epsilon"


def llama(metadata: Settings, tensors: Tensors) -> Architecture:
    """Mistral and Mixtral go by this name too."""
    spec = replace(decoder(metadata, tensors, NAMES), interleaved=NAMES.qkv[:2])
    attention = Attention(scaled_rotary(metadata, tensors, spec), window(metadata))
    has_experts = metadata.number("expert_count", 0) + metadata.number("expert_used_count", 0)
    mixture = experts(metadata, spec.mlp_width) if has_experts else None
    return replace(spec, attention=lambda _: attention, experts=mixture)


def qwen2(metadata: Settings, tensors: Tensors, names: Names = NAMES) -> Architecture:
    spec = decoder(metadata, tensors, names)
    attention = Attention(scaled_rotary(metadata, tensors, spec))
    return replace(spec, attention=lambda _: attention)


def qwen3(metadata: Settings, tensors: Tensors) -> Architecture:
    return qwen2(metadata, tensors, replace(NAMES, head_norms=HEAD_NORMS))


def qwen3_moe(metadata: Settings, tensors: Tensors) -> Architecture:
    metadata.require_neutral({"expert_shared_feed_forward_length": 0})
    mixture = experts(metadata, metadata.size("expert_feed_forward_length"))
    return replace(qwen3(metadata, tensors), experts=mixture)


def gemma2(metadata: Settings, tensors: Tensors) -> Architecture:
    spec = gemma(metadata, tensors, NAMES)
    both, scale = scaled_rotary(metadata, tensors, spec), gemma_scale(spec, layers_of_27b=46)
    full, sliding = Attention(both, None, scale), Attention(both, window(metadata, 4096), scale)
    return replace(
        spec,
        attention=alternate(metadata, full, sliding, period=2),
        score_cap=metadata.number("attn_logit_softcapping", 50),
        logit_cap=metadata.number("final_logit_softcapping", 30),
    )


def gemma3(metadata: Settings, tensors: Tensors) -> Architecture:
    spec = gemma(metadata, tensors, replace(NAMES, head_norms=HEAD_NORMS))
    scale = gemma_scale(spec, layers_of_27b=62)
    full = Attention(scaled_rotary(metadata, tensors, spec), None, scale)
    unscaled = rotary.plain(metadata.positive("rope.freq_base_swa", 1e4), spec.head_size)
    sliding = Attention(unscaled, window(metadata), scale)
    return replace(
        spec,
        attention=alternate(metadata, full, sliding if sliding.window else full, period=6),
        logit_cap=metadata.number("final_logit_softcapping", 0),
    )


def phi3(metadata: Settings, tensors: Tensors) -> Architecture:
    spec = decoder(metadata, tensors, FUSED_NAMES)
    size, context = metadata.size("rope.dimension_count", spec.head_size), spec.context
    if size % 2 or size > spec.head_size:
        metadata.refuse("rope.dimension_count", f"an even size of at most {spec.head_size}")
    rotation = rotary.plain(metadata.positive("rope.freq_base", 1e4), size)
    if tensors.pop("rope_factors_long.weight", None):
        # Past its first context LongRoPE turns earlier keys anew, which no cache can follow.
        context = min(context, metadata.size("rope.scaling.original_context_length"))
        short = divisors(metadata, tensors, "rope_factors_short.weight", size)
        rotation = rotation.slowed(short, metadata.positive("rope.scaling.attn_factor", 1))
    attention = Attention(rotation, window(metadata))
    return replace(spec, context=context, attention=lambda _: attention)


def gpt2(metadata: Settings, tensors: Tensors) -> Architecture:
    names = replace(FUSED_NAMES, positions="position_embd")
    spec = decoder(metadata, tensors, names, "attention.layer_norm_epsilon")
    biased = *names.attention, *names.mlp, names.attention_norm, names.mlp_norm, names.norm
    return replace(spec, biased=biased, activation="gelu_tanh", gated=False)


# By `general.architecture`.
ARCHITECTURES: dict[str, Callable[[Settings, Tensors], Architecture]] = {
    "gemma2": gemma2,
    "gemma3": gemma3,
    "gpt2": gpt2,
    "llama": llama,
    "phi3": phi3,
    "qwen2": qwen2,
    "qwen3": qwen3,
    "qwen3moe": qwen3_moe,
}


def decoder(metadata: Settings, tensors: Tensors, names: Names, eps: str = RMS_EPS) -> Architecture:
    """The keys that all share."""
    width, heads = metadata.size("embedding_length"), metadata.size("attention.head_count")
    head_size = metadata.size("attention.key_length", width // heads)
    metadata.require_neutral({"attention.value_length": head_size, "attention.causal": True})
    table, projections = tensors.get("token_embd.weight"), (*names.attention, *names.mlp)
    return Architecture(
        names,
        vocabulary=metadata.size("vocab_size", table.shape[0] if table else 0),
        context=metadata.size("context_length"),
        layers=metadata.size("block_count"),
        width=width,
        mlp_width=metadata.size("feed_forward_length"),
        heads=heads,
        key_heads=metadata.divisor("attention.head_count_kv", heads, heads),
        head_size=head_size,
        eps=metadata.number(eps),
        attention=lambda _: Attention(),
        tied="output.weight" not in tensors,
        biased=tuple(name for name in projections if f"{name.format(0)}.bias" in tensors),
    )


def gemma(metadata: Settings, tensors: Tensors, names: Names) -> Architecture:
    """The converter has already added 1 to the norms' weights."""
    spec = decoder(metadata, tensors, replace(names, output_norms=OUTPUT_NORMS))
    return replace(spec, activation="gelu_tanh", embedding_scale=math.sqrt(spec.width))


def gemma_scale(spec: Architecture, layers_of_27b: int) -> float | None:
    """No key holds the largest model's own scale, so it is known by its depth, as in llama.cpp."""
    return math.sqrt(spec.heads / spec.width) if spec.layers == layers_of_27b else None


def window(metadata: Settings, default: int = 0) -> int | None:
    return int(metadata.number("attention.sliding_window", default)) or None


def alternate(
    metadata: Settings, full: Attention, sliding: Attention, period: int
) -> Callable[[int], Attention]:
    period = metadata.size("attention.sliding_window_pattern", period)
    return lambda index: sliding if (index + 1) % period else full


def experts(metadata: Settings, width: int) -> Experts:
    gate, up, down = (f"{name}_exps" for name in NAMES.mlp)
    count = metadata.size("expert_count")
    chosen = metadata.at_most("expert_used_count", count)
    return Experts("blk.{}.ffn_gate_inp", (gate, up), down, count, chosen, width)


def scaled_rotary(metadata: Settings, tensors: Tensors, spec: Architecture) -> Rotary:
    base, size = metadata.positive("rope.freq_base", 1e4), spec.head_size
    if size % 2:
        metadata.refuse("attention.key_length", "an even size, for rotary embedding")
    metadata.require_neutral({"rope.dimension_count": size})
    factor = metadata.number("rope.scaling.factor", metadata.number("rope.scale_linear", 0)) or 1
    kind = metadata.choice("rope.scaling.type", ["none", "linear", "yarn"], "linear")
    rotation = rotary.plain(base, size).slowed(factor if kind == "linear" else 1)
    if kind == "yarn":
        if base <= 1:
            metadata.refuse("rope.freq_base", "more than 1, for YaRN")
        original = metadata.size("rope.scaling.original_context_length", spec.context)
        low = metadata.positive("rope.scaling.yarn_beta_slow", 1)
        high = metadata.positive("rope.scaling.yarn_beta_fast", 32)
        gain = metadata.positive("rope.scaling.yarn_attn_factor", rotary.yarn_gain(factor))
        rotation = rotary.yarn(base, size, factor, original, low, high, gain)
    if "rope_freqs.weight" in tensors:  # Llama 3's scaling
        rotation = rotation.slowed(divisors(metadata, tensors, "rope_freqs.weight", size))
    return rotation


def divisors(metadata: Settings, tensors: Tensors, name: str, size: int) -> Array:
    """One for each rotary frequency."""
    tensor = tensors.pop(name, None)
    if tensor is None or (tensor.format, tensor.shape) != ("f32", (size // 2,)):
        found = f"{tensor.format} {list(tensor.shape)}" if tensor else "missing"
        raise ValueError(f"{metadata.path}: {name} is {found}; expected f32 [{size // 2}]")
    return np.array(tensor.read())
