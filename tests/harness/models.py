"""Small models with random weights, and a way to see what PyTorch still computes."""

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
CONFIGS = {
    "bert": {**SIZES, "intermediate_size": 48},
    "gpt2": {**SIZES, "scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": {**SIZES, "intermediate_size": 48},
    "llama": {**LLAMA, "tie_word_embeddings": True},
    "mistral": {**LLAMA, "sliding_window": 3},
    "qwen2": LLAMA,
    "qwen3": LLAMA,
    "phi": {**SIZES, "intermediate_size": 48},
    # Llama's attention word for word, but for `rotate_half`.
    "helium": LLAMA,
    "t5": {"vocab_size": 97, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 1, "num_heads": 4},
}
HEAVY = {"addmm", "linear", "layer_norm", "rsqrt", "gelu", "silu", "scaled_dot_product_attention"}


def tiny(kind, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **{**CONFIGS[kind], **changes})
    is_encoder = kind in ("bert", "t5")
    auto = transformers.AutoModel if is_encoder else transformers.AutoModelForCausalLM
    model = auto.from_config(config).eval()
    # As initialised, biases are 0, norms are 1 and attention is flat, which would hide mistakes.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=1 if parameter.ndim == 1 else 0.2)
    return model.encoder if kind == "t5" else model


def batch(padded=True):
    tokens = torch.randint(3, 97, (3, 7), generator=torch.Generator().manual_seed(1))
    mask = torch.ones_like(tokens)
    if padded:
        mask[1, :2] = mask[2, :5] = 0
    return {"input_ids": tokens, "attention_mask": mask}


def outputs(model, inputs=None):
    """Logits or hidden states, without those of padding."""
    inputs = inputs or batch()
    with torch.no_grad():
        return model(**inputs)[0][inputs["attention_mask"].bool()]


class StockCalls(torch.autograd.profiler.profile):
    """Records which of the operators that we replace were called, without changing which are."""

    @property
    def names(self):
        return {event.name.removeprefix("aten::") for event in self.function_events} & HEAVY
