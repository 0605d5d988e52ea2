"""GGUF files, made once by llama.cpp's own converter and quantiser."""

import json
import pathlib
import shutil
import sys
import tempfile

import ml_dtypes
import numpy as np
import safetensors.numpy
from infini.ops.llm import folder

from llama_cpp import BIN, ROOT, SOURCE, build, experts, run

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
# SmolLM2's widths are no multiples of 256, so its Q4_K_M has hardly a K-quant. These are those of
# Llama 3 8B.
WIDE = "random-4-layers-4096-wide"
WIDTH, KEY_WIDTH, MLP_WIDTH, HEAD_SIZE, LAYERS = 4096, 1024, 14336, 128, 4
SMOLLM_360M = "HuggingFaceTB/SmolLM2-360M-Instruct"
EXPERTS = "random-4-layers-128-experts"
RECIPES = ("Q8_0", "Q4_0", "Q4_K_M")


def made(model: str, recipe: str) -> pathlib.Path:
    build()
    if model != EXPERTS:
        return converted(model) if recipe == "BF16" else quantised(model, recipe)
    if not (path := place(model, recipe)).exists():
        path.parent.mkdir(exist_ok=True)
        experts.write(unfinished := path.with_suffix(".part"))
        unfinished.rename(path)
    return path


def quantised(model: str, recipe: str) -> pathlib.Path:
    path = place(model, recipe)
    if not path.exists():
        run(
            BIN / "llama-quantize",
            converted(model),
            unfinished := path.with_suffix(".part"),
            recipe,
        )
        unfinished.rename(path)
    return path


def converted(model: str) -> pathlib.Path:
    """In bfloat16, as the checkpoint is."""
    build()
    path = place(model, "BF16")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as name:
            scratch = pathlib.Path(name)
            checkpoint = write_wide_model(scratch) if model == WIDE else folder.find(model)
            options = ["--outtype", "bf16", "--outfile", scratch / path.name]
            run(sys.executable, SOURCE / "convert_hf_to_gguf.py", checkpoint, *options)
            (scratch / path.name).rename(path)
    return path


def place(model: str, recipe: str) -> pathlib.Path:
    return ROOT / "models" / f"{model.rpartition('/')[2]}-{recipe}.gguf"


def write_wide_model(destination: pathlib.Path) -> pathlib.Path:
    """Random weights, with SmolLM2's tokenizer."""
    original = folder.find(SMOLLM)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(original / name, destination / name)
    config = json.loads((original / "config.json").read_bytes()) | {
        "hidden_size": WIDTH,
        "intermediate_size": MLP_WIDTH,
        "num_attention_heads": WIDTH // HEAD_SIZE,
        "num_key_value_heads": KEY_WIDTH // HEAD_SIZE,
        "num_hidden_layers": LAYERS,
        "tie_word_embeddings": False,
    }
    (destination / "config.json").write_text(json.dumps(config))

    table = (config["vocab_size"], WIDTH)
    layer = {
        "input_layernorm": (WIDTH,),
        "self_attn.q_proj": (WIDTH, WIDTH),
        "self_attn.k_proj": (KEY_WIDTH, WIDTH),
        "self_attn.v_proj": (KEY_WIDTH, WIDTH),
        "self_attn.o_proj": (WIDTH, WIDTH),
        "post_attention_layernorm": (WIDTH,),
        "mlp.gate_proj": (MLP_WIDTH, WIDTH),
        "mlp.up_proj": (MLP_WIDTH, WIDTH),
        "mlp.down_proj": (WIDTH, MLP_WIDTH),
    }
    shapes = {f"model.layers.{i}.{name}": layer[name] for i in range(LAYERS) for name in layer}
    shapes |= {"model.embed_tokens": table, "model.norm": (WIDTH,), "lm_head": table}
    # Speed does not depend on the values, so every matrix repeats the same ones.
    noise = np.random.default_rng(0).normal(0, 0.02, 2**20 + 1).astype(ml_dtypes.bfloat16)
    weights = {
        f"{name}.weight": np.resize(noise, shape)
        if len(shape) == 2
        else np.ones(shape, noise.dtype)
        for name, shape in shapes.items()
    }
    safetensors.numpy.save_file(weights, destination / "model.safetensors")
    return destination
