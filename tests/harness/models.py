"""Small models with random weights, and a way to see what PyTorch still computes."""

import collections

import torch
import transformers

SIZES = {
    "vocab_size": 97,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
LLAMA = {**SIZES, "intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
EXPERTS = {**LLAMA, "num_experts_per_tok": 2}
TWO_STACKS = {"vocab_size": 97, "d_model": 32, "pad_token_id": 0, "decoder_start_token_id": 1}
CONFIGS = {
    "bert": {**SIZES, "intermediate_size": 48},
    "clip_text_model": {**SIZES, "intermediate_size": 48},
    "falcon": {**SIZES, "bias": True},
    "gemma": LLAMA,
    "gemma3_text": {**LLAMA, "sliding_window": 3},
    "gpt2": {**SIZES, "scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": {**SIZES, "intermediate_size": 48},
    # Llama's attention word for word, but for `rotate_half`.
    "helium": LLAMA,
    "llama": {**LLAMA, "tie_word_embeddings": True},
    "mistral": {**LLAMA, "sliding_window": 3},
    "mixtral": {**EXPERTS, "num_local_experts": 4},
    "olmo": {**LLAMA, "clip_qkv": 0.5},
    "phi": {**SIZES, "intermediate_size": 48},
    "phi3": LLAMA,
    "qwen2": LLAMA,
    "qwen3": LLAMA,
    "qwen3_moe": {**EXPERTS, "num_experts": 4, "moe_intermediate_size": 24},
    "t5": {
        **TWO_STACKS,
        "d_kv": 8,
        "d_ff": 48,
        "num_layers": 1,
        "num_heads": 4,
        "feed_forward_proj": "gated-gelu",
    },
    "whisper": {
        **TWO_STACKS,
        **{
            f"{stack}_{name}": size
            for stack in ("encoder", "decoder")
            for name, size in (("layers", 1), ("attention_heads", 4), ("ffn_dim", 48))
        },
        "num_mel_bins": 8,
        "max_source_positions": 6,
        "bos_token_id": 1,
        "eos_token_id": 2,
    },
}
CLOSE = {"rtol": 1e-4, "atol": 1e-4}
VERSION = tuple(map(int, transformers.__version__.split(".")[:2]))
HEAVY = {
    "addmm",
    "linear",
    "layer_norm",
    "rsqrt",
    "gelu",
    "silu",
    "sigmoid",
    "bmm",
    "mm",
    "scaled_dot_product_attention",
}


def tiny(kind, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **{**CONFIGS[kind], **changes})
    is_bare = kind in ("bert", "clip_text_model", "t5", "whisper")
    auto = transformers.AutoModel if is_bare else transformers.AutoModelForCausalLM
    model = auto.from_config(config).eval()
    # As initialised, biases are 0, norms are 1 and attention is flat, which would hide mistakes.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=1 if parameter.ndim == 1 else 0.2)
    return model


def batch(padded=True):
    tokens = torch.randint(3, 97, (3, 7), generator=torch.Generator().manual_seed(1))
    mask = torch.ones_like(tokens)
    if padded:
        mask[1, :2] = mask[2, :5] = 0
    return {"input_ids": tokens, "attention_mask": mask}


def outputs(model, inputs=None):
    """Logits or hidden states, without those of padding."""
    inputs = inputs or batch()
    real = inputs["attention_mask"].bool()
    if model.config.is_encoder_decoder:
        decoder = {f"decoder_{name}": value for name, value in inputs.items()}
        sound = {"input_features": torch.linspace(-9, 9, 3 * 8 * 12).sin().view(3, 8, 12)}
        inputs = decoder | (sound if model.config.model_type == "whisper" else inputs)
    with torch.no_grad():
        return model(**inputs)[0][real]


class StockCalls(torch.autograd.profiler.profile):
    """Records which of the operators that we replace were called, without changing which are."""

    @property
    def names(self):
        return {event.name.removeprefix("aten::") for event in self.function_events} & HEAVY

    @property
    def ours(self):
        names = (event.name.split("infini.ops.") for event in self.function_events)
        return collections.Counter(parts[1] for parts in names if len(parts) == 2)
