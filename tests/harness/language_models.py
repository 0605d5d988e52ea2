"""Tiny random models, as Hugging Face folders and as GGUF files."""

import json

import gguf
import numpy as np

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


def random_model(kind="llama", spread=0.3, **settings):
    import torch
    import transformers

    sizes = {"llama": LLAMA, "gpt2": GPT2}[kind]
    config = transformers.AutoConfig.for_model(
        kind, **{**sizes, "bos_token_id": 1, "eos_token_id": None, **settings}
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=spread if parameter.ndim == 2 else 0.5)
    return model


def stock_model(folder):
    import torch
    import transformers

    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def exact_logits(model, tokens=TOKENS):
    import torch

    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].numpy()


def assert_same_logits(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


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


def encode(weight, kind):
    """The package has no quantiser for K types, so those get random codes under small scales."""
    scales = {Type.Q4_K: (0, [2e-4, 1.5e-3]), Type.Q6_K: (208, [5e-5])}
    if kind not in scales:
        return gguf.quantize(weight, kind)
    shape = (len(weight), weight.shape[1] // 256, gguf.GGML_QUANT_SIZES[kind][1])
    blocks = np.random.default_rng(shape).integers(0, 256, shape, np.uint8)
    offset, values = scales[kind]
    blocks[..., offset : offset + 2 * len(values)] = np.float16(values).view(np.uint8)
    return blocks.reshape(len(weight), -1)


def as_gguf(model, type_of=lambda name: Type.F32):
    """A Llama's metadata and tensors. The model takes on the values that they round to."""
    import torch

    config = model.config
    metadata = {
        "llama.context_length": config.max_position_embeddings,
        "llama.embedding_length": config.hidden_size,
        "llama.block_count": config.num_hidden_layers,
        "llama.feed_forward_length": config.intermediate_size,
        "llama.attention.head_count": config.num_attention_heads,
        "llama.attention.head_count_kv": config.num_key_value_heads,
        "llama.attention.layer_norm_rms_epsilon": config.rms_norm_eps,
        "llama.rope.freq_base": config.rope_parameters["rope_theta"],
    }
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    tensors = {}
    for original, parameter in model.named_parameters():
        name = names.get_name(original, try_suffixes=(".weight", ".bias"))
        kind = type_of(name) if parameter.ndim == 2 else Type.F32
        data = encode(parameter.detach().numpy(), kind)
        parameter.data = torch.tensor(gguf.dequantize(data, kind))
        if "attn_q" in name or "attn_k" in name:  # Row j + s D/2 of a head goes to 2j + s.
            order = np.arange(len(data)).reshape(-1, 2, config.head_dim // 2).swapaxes(1, 2)
            data = data[order.ravel()]
        tensors[name] = data, kind
    return metadata, tensors
