"""Quantised folders, packed as their formats describe, against transformers on their values."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from harness import marks
from harness.language_models import (
    TOKENS,
    assert_same_logits,
    edit_json,
    exact_logits,
    random_model,
    relative_error,
    stock_model,
)
from infini.ops.llm import LLM

pytestmark = marks.LANGUAGE_MODEL

SIZES = {"hidden_size": 128, "intermediate_size": 192, "num_attention_heads": 4, "spread": 0.08}
Q_PROJ = "model.layers.0.self_attn.q_proj"


def pack(fields, bits):
    """Each row's fields in int32 words, lowest bits first."""
    stream = (fields.astype(np.uint8)[..., None] >> np.arange(bits, dtype=np.uint8)) & 1
    stream = stream.reshape(len(fields), -1)
    stream = np.pad(stream, [(0, 0), (0, -stream.shape[1] % 32)])
    return np.ascontiguousarray(np.packbits(stream, axis=1, bitorder="little")).view(np.int32)


def random_groups(random, shape, bits, size, symmetric, shuffled=False):
    """Codes, scales, zeros, each input's group, and the values that these stand for."""
    index = np.arange(shape[1]) // (size if size > 0 else shape[1])
    if shuffled:  # Layers with one input have one order.
        index = np.random.default_rng(shape[1]).permutation(index)
    groups = shape[0], index.max() + 1
    codes = random.integers(0, 2**bits, shape)
    zeros = np.full(groups, 2 ** (bits - 1)) if symmetric else random.integers(0, 2**bits, groups)
    scales = (random.uniform(0.1, 0.3, groups) / 2**bits).astype(np.float16)
    values = (codes - zeros[:, index]) * scales[:, index].astype(np.float32)
    return codes, scales, zeros, index.astype(np.int32), values


def gptq(bits=4, group_size=32, sym=True, desc_act=False, checkpoint_format="gptq"):
    config = {"quant_method": "gptq", **locals()}

    def encode(random, shape):
        codes, scales, zeros, index, values = random_groups(
            random, shape, bits, group_size, sym, desc_act
        )
        zeros = (zeros - (checkpoint_format == "gptq")) % 2**bits
        parts = {"qweight": pack(codes, bits).T, "qzeros": pack(zeros.T, bits)}
        return parts | {"scales": scales.T, "g_idx": index}, values

    return config, encode


def awq():
    def pack_columns(fields):
        shuffled = fields.T.reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]]
        return pack(shuffled.reshape(fields.T.shape), 4)

    def encode(random, shape):
        codes, scales, zeros, _, values = random_groups(random, shape, 4, 64, False)
        parts = {"qweight": pack_columns(codes), "qzeros": pack_columns(zeros), "scales": scales.T}
        return parts, values

    return {"quant_method": "awq", "bits": 4, "group_size": 64, "version": "gemm"}, encode


def compressed(name, **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": weights}}
    return {"quant_method": "compressed-tensors", "format": name, "config_groups": groups}


def packed(bits=4, symmetric=True, shuffled=False):
    def encode(random, shape):
        codes, scales, zeros, index, values = random_groups(
            random, shape, bits, 32, symmetric, shuffled
        )
        parts = {"weight_packed": pack(codes, bits), "weight_shape": np.array(shape)}
        parts |= {} if symmetric else {"weight_zero_point": pack(zeros.T, bits).T}
        parts |= {"weight_g_idx": index} if shuffled else {}
        return parts | {"weight_scale": scales}, values

    return compressed("pack-quantized", num_bits=bits, strategy="group", group_size=32), encode


def w8a8(symmetric=True):
    def encode(random, shape):
        codes, scales, zeros, _, values = random_groups(random, shape, 8, -1, symmetric)
        parts = {"weight": (codes - 128).astype(np.int8), "weight_scale": scales}
        parts |= {} if symmetric else {"weight_zero_point": (zeros - 128).astype(np.int8)}
        return parts | {"input_scale": np.ones(1, np.float32)}, values

    return compressed("int-quantized", num_bits=8, strategy="channel"), encode


def fp8(config, name, block):
    def encode(random, shape):
        codes = random.normal(0, 50, shape).astype(ml_dtypes.float8_e4m3fn)
        rows, columns = (np.arange(size) // step for size, step in zip(shape, block, strict=True))
        scales = random.uniform(1e-3, 2e-3, (rows[-1] + 1, columns[-1] + 1)).astype(np.float32)
        values = codes.astype(np.float32) * scales[np.ix_(rows, columns)]
        return {"weight": codes, name: scales.reshape(()) if block[0] > 500 else scales}, values

    return config, encode


FORMATS = {
    "gptq": gptq(),
    "gptq, act-order": gptq(sym=False, desc_act=True),
    "gptq, second version": gptq(sym=False, checkpoint_format="gptq_v2"),
    "gptq, 2 bits, a short last group": gptq(2, 128),
    "gptq, 3 bits": gptq(3, sym=False),
    "gptq, 8 bits, one group": gptq(8, -1),
    "awq": awq(),
    "w4a16": packed(),
    "w4a16, asymmetric, act-order": packed(4, False, True),
    "w8a16": packed(8),
    "w8a8": w8a8(),
    "w8a8, asymmetric": w8a8(False),
    "fp8, one scale": fp8({"quant_method": "fp8"}, "weight_scale", (999, 999)),
    "fp8, rows": fp8(compressed("float-quantized", strategy="channel"), "weight_scale", (1, 999)),
    "fp8, blocks": fp8(
        {"quant_method": "fp8", "weight_block_size": [48, 128]}, "weight_scale_inv", (48, 128)
    ),
}


def save(path, tensors):
    contiguous = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
    safetensors.numpy.save_file(contiguous, path / "model.safetensors", {"format": "pt"})


def quantised_folder(path, config, encode, kind="qwen2", edit=lambda tensors: None, **settings):
    """Returns the logits of a float model with the same values."""
    random_model(kind, **SIZES, **settings).save_pretrained(path)
    floats, random = (
        safetensors.numpy.load_file(path / "model.safetensors"),
        np.random.default_rng(0),
    )
    tensors = dict(floats)
    for name in floats:
        if name.endswith(("_proj.weight", "lm_head.weight")):
            parts, values = encode(random, tensors.pop(name).shape)
            floats[name] = values.astype(np.float32)
            tensors |= {name.removesuffix("weight") + part: parts[part] for part in parts}
    save(path, floats)
    expected = exact_logits(stock_model(path))
    edit(tensors)
    save(path, tensors)
    edit_json(path / "config.json", quantization_config=config)
    return expected


@pytest.mark.parametrize("name", FORMATS)
def test_formats(tmp_path, name):
    expected = quantised_folder(tmp_path, *FORMATS[name], vocab_size=224)
    llm = LLM(tmp_path, activations="float")
    assert_same_logits(llm.logits(TOKENS), expected)
    assert {matrix.format for matrix in llm.model.matrices()} == {
        "fp8" if "fp8" in name else "groups"
    }
    assert [len(layer.qkv) for layer in llm.model.layers] == [1, 1]
    assert relative_error(LLM(tmp_path).logits(TOKENS), expected) < 0.03


@pytest.mark.parametrize("name", ["gptq, act-order", "w8a8", "fp8, blocks"])
def test_experts(tmp_path, name):
    experts = {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
    expected = quantised_folder(tmp_path, *FORMATS[name], "qwen3_moe", **experts)
    assert_same_logits(LLM(tmp_path, activations="float").logits(TOKENS), expected)


def test_biases_of_zero_that_the_model_has_no_place_for(tmp_path):
    def edit(tensors):
        tensors["model.layers.1.mlp.up_proj.bias"] = np.zeros(192, np.float16)

    expected = quantised_folder(tmp_path, *FORMATS["gptq"], edit=edit)
    assert_same_logits(LLM(tmp_path, activations="float").logits(TOKENS), expected)


def test_fp8_takes_no_int8_activations(tmp_path):
    quantised_folder(tmp_path, *FORMATS["fp8, rows"], num_hidden_layers=1)
    with pytest.raises(ValueError, match="activations is 'int8'"):
        LLM(tmp_path, activations="int8")


def test_projections_with_orders_of_their_own_stay_apart(tmp_path):
    def encode(random, shape):
        return gptq(desc_act=shape[0] == 128)[1](random, shape)

    expected = quantised_folder(tmp_path, gptq(desc_act=True)[0], encode)
    llm = LLM(tmp_path, activations="float")
    assert_same_logits(llm.logits(TOKENS), expected)
    assert len(llm.model.layers[0].qkv) == 2


@pytest.mark.parametrize(
    ("name", "settings", "word"),
    [
        ("gptq", {"checkpoint_format": "gptq_v2"}, "qzeros"),
        ("gptq", {"checkpoint_format": "marlin"}, "checkpoint_format"),
        ("gptq", {"bits": 8}, "scales"),
        ("gptq", {"bits": 5}, "bits"),
        ("gptq", {"group_size": 64}, "scales"),
        ("awq", {"version": "gemv"}, "version"),
        ("awq", {"quant_method": "fp8"}, "weight is missing"),
        ("awq", compressed("pack-quantized"), "weight is missing"),
        ("w4a16", {"format": "nvfp4-pack-quantized"}, "format"),
        ("w4a16", {"transform_config": {"config_groups": {}}}, "transform_config"),
        ("w4a16", compressed("pack-quantized", num_bits=8), "weight_packed"),
        ("w8a8", {"sparsity_config": {"format": "sparse-24-bitmask"}}, "sparsity_config"),
        ("fp8, blocks", {"weight_block_size": [128, 128]}, "weight_scale_inv"),
    ],
    ids=str,
)
def test_a_config_that_does_not_fit(tmp_path, name, settings, word):
    config, encode = FORMATS[name]
    quantised_folder(tmp_path, config | settings, encode, num_hidden_layers=1)
    with pytest.raises(ValueError, match=f"quantization_config.*{word}"):
        LLM(tmp_path)


@pytest.mark.parametrize(
    ("part", "tensor"),
    [
        ("g_idx", None),
        ("g_idx", np.full(128, 4, np.int32)),
        ("scales", None),
        ("weight", np.ones((128, 128), np.float16)),
        ("extra", np.ones(1)),
    ],
)
def test_a_part_that_is_wrong(tmp_path, part, tensor):
    def edit(tensors):
        name = f"{Q_PROJ}.{part}"
        tensors.pop(name) if tensor is None else tensors.update({name: tensor})

    quantised_folder(tmp_path, *FORMATS["gptq, act-order"], edit=edit, num_hidden_layers=1)
    with pytest.raises(ValueError, match="q_proj"):
        LLM(tmp_path)
