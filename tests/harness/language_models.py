"""Tiny random models, as Hugging Face folders and as GGUF files."""

import json

import gguf
import numpy as np
import pytest

Type = gguf.GGMLQuantizationType
TOKENS = list(range(3, 40))
TEXT = "It's 2048 BC:  the  théâtre\n\nwe'll see\t日本語 🦙 at 12345.6 o'clock"
LLAMA = {
    "hidden_size": 48,
    "intermediate_size": 80,
    "num_attention_heads": 6,
    "num_hidden_layers": 2,
    "num_key_value_heads": 2,
    "vocab_size": 200,
}
GPT2 = {"n_embd": 48, "n_head": 3, "n_layer": 3, "n_positions": 600, "vocab_size": 200}
GGUF_ARCHITECTURES = {
    "gemma3_text": "gemma3",
    "mistral": "llama",
    "mixtral": "llama",
    "qwen3_moe": "qwen3moe",
}
GGUF_KEYS = {
    "attn_logit_softcapping": "attn_logit_softcapping",
    "final_logit_softcapping": "final_logit_softcapping",
    "head_dim": "attention.key_length",
    "layer_norm_epsilon": "attention.layer_norm_epsilon",
    "moe_intermediate_size": "expert_feed_forward_length",
    "num_experts_per_tok": "expert_used_count",
    "num_key_value_heads": "attention.head_count_kv",
    "num_local_experts": "expert_count",
    "rms_norm_eps": "attention.layer_norm_rms_epsilon",
    "sliding_window": "attention.sliding_window",
}
GGUF_ROPE_KEYS = {
    "attention_factor": "yarn_attn_factor",
    "beta_fast": "yarn_beta_fast",
    "beta_slow": "yarn_beta_slow",
    "factor": "factor",
    "original_max_position_embeddings": "original_context_length",
    "rope_type": "type",
}


def random_model(kind="llama", spread=0.3, **settings):
    import torch
    import transformers

    sizes = GPT2 if kind == "gpt2" else LLAMA | {"pad_token_id": None}
    config = transformers.AutoConfig.for_model(
        kind, **{**sizes, "bos_token_id": 1, "eos_token_id": None, **settings}
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=spread if parameter.ndim > 1 else 0.5)
    return model


def stock_model(folder):
    import torch
    import transformers

    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def exact_logits(model, tokens=TOKENS):
    import torch

    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].numpy()


def stock_tokens(model, prompt, count):
    import torch

    tokens = model.generate(torch.tensor([prompt]), max_new_tokens=count, do_sample=False)
    return tokens[0, len(prompt) :].tolist()


def assert_same_logits(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


def assert_not_loaded(path, *words, **options):
    """The error is one line that has the words, and the name of the file if `path` is one."""
    from infini.ops.llm import LLM

    with pytest.raises((OSError, ValueError)) as caught:
        LLM(path, **options)
    words += (path.name,) if str(path).endswith(".gguf") else ()
    assert "\n" not in str(caught.value)
    assert [word for word in words if word not in str(caught.value)] == []


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def edit_json(path, without=(), **values):
    edited = json.loads(path.read_bytes()) | values
    path.write_text(json.dumps({key: edited[key] for key in edited if key not in without}))


def write_gguf(path, metadata, tensors):
    """`tensors` has an array for each name, or bytes [N, row's bytes] and their type."""
    metadata = dict(metadata)
    writer = gguf.GGUFWriter(path, metadata.pop("general.architecture", "llama"))
    for key, value in metadata.items():
        writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for name, tensor in tensors.items():
        data, kind = tensor if isinstance(tensor, tuple) else (tensor, None)
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def random_gguf(folder, kind="llama", metadata=None):
    """A file with a random model, and any further metadata."""
    own, tensors = as_gguf(random_model(kind))
    return write_gguf(folder / "model.gguf", own | (metadata or {}), tensors)


def encode(weight, kind):
    """The package has no quantiser for K types, so those get random codes under small scales."""
    scales = {Type.Q4_K: (0, [2e-4, 1.5e-3]), Type.Q6_K: (208, [5e-5])}
    if kind not in scales:
        return gguf.quantize(weight, kind)
    shape = (*weight.shape[:-1], weight.shape[-1] // 256, gguf.GGML_QUANT_SIZES[kind][1])
    blocks = np.random.default_rng(shape).integers(0, 256, shape, np.uint8)
    offset, values = scales[kind]
    blocks[..., offset : offset + 2 * len(values)] = np.float16(values).view(np.uint8)
    return blocks.reshape(*weight.shape[:-1], -1)


def gguf_metadata(config):
    """What llama.cpp's converter writes under the architecture's name."""
    settings = config.to_dict()
    metadata = {
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "block_count": config.num_hidden_layers,
        "feed_forward_length": settings.get("intermediate_size", 4 * config.hidden_size),
        "attention.head_count": config.num_attention_heads,
    }
    metadata |= {key: settings.get(name) for name, key in GGUF_KEYS.items()}
    if config.model_type == "gpt2":
        return metadata
    ropes = config.rope_parameters
    rope = ropes.get("full_attention", ropes)
    metadata["rope.freq_base"] = float(rope["rope_theta"])
    metadata["rope.freq_base_swa"] = ropes.get("sliding_attention", {}).get("rope_theta")
    if rope["rope_type"] in ("linear", "yarn"):
        metadata |= {f"rope.scaling.{key}": rope.get(name) for name, key in GGUF_ROPE_KEYS.items()}
    if share := rope.get("partial_rotary_factor"):
        metadata["rope.dimension_count"] = int(
            share * config.hidden_size / config.num_attention_heads
        )
    return metadata


def as_gguf(model, type_of=lambda name: Type.F32):
    """A model's metadata and tensors. The model takes on the values that they round to."""
    config = model.config
    architecture = GGUF_ARCHITECTURES.get(config.model_type, config.model_type)
    own = gguf_metadata(config)
    metadata = {f"{architecture}.{key}": own[key] for key in own if own[key] is not None}
    (number,) = (key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == architecture)
    names = gguf.get_tensor_name_map(number, config.num_hidden_layers)
    tensors = {}
    for original, parameter in model.named_parameters():
        values = parameter.detach().numpy()  # These and their views are the model's own memory.
        if ".experts." in original:
            layer, parts = original.split(".")[2], original.split(".")[-1].split("_")[:-1]
            stacks = [f"blk.{layer}.ffn_{part}_exps.weight" for part in parts]
            views = dict(zip(stacks, np.split(values, len(parts), axis=1), strict=True))
        else:
            name = names.get_name(original, try_suffixes=(".weight", ".bias"))
            name = name or f"blk.{original.split('.')[2]}.ffn_gate_inp.weight"
            views = {name: values.T if ".c_" in original else values}
        for name, view in views.items():
            kind = type_of(name) if view.ndim > 1 and "gate_inp" not in name else Type.F32
            data = encode(view.copy(), kind)
            view[...] = gguf.dequantize(data, kind)
            if architecture == "llama" and ("attn_q" in name or "attn_k" in name):
                # Row j + s D/2 of a head goes to 2j + s.
                size = config.head_dim or config.hidden_size // config.num_attention_heads
                data = data[np.arange(len(data)).reshape(-1, 2, size // 2).swapaxes(1, 2).ravel()]
            tensors[name] = data + 1 if "gemma" in architecture and "norm" in name else data, kind
    return metadata | {"general.architecture": architecture}, tensors
