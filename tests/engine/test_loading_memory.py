"""Loading a model takes little more memory than its files."""

import functools
import itertools
import json

import numpy as np
import safetensors.numpy
from harness import marks, programs
from harness.language_models import (
    Type,
    write_gguf,
)

pytestmark = marks.LANGUAGE_MODEL


def assert_loads_in_little_more_than(size, path):
    program = """
import os, pathlib
from infini.ops.llm import LLM
LLM(os.environ["MODEL"])
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""
    peak = 1024 * int(programs.run_python(program, MODEL=path).stdout)
    assert size < peak < 1.3 * size + 200 * 2**20


def test_a_model_that_is_mostly_vocabulary(tmp_path):
    """Its table and its tokenizer are as large as those of Gemma 3 270M."""
    width, layers, vocabulary = 640, 36, 2**18
    spellings = (itertools.product("abcdefghijklmnopqrstuvwx", repeat=n) for n in range(1, 5))
    tokens = list(map("".join, itertools.chain(*spellings)))[:vocabulary]
    merges = [(token[:n], token[n:]) for token in tokens for n in (1, 2) if n < len(token)]
    bpe = {"type": "BPE", "vocab": dict(zip(tokens, itertools.count())), "merges": merges}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": bpe}))
    table = np.zeros((vocabulary, width), np.float16)
    tensors = {"embed_tokens.weight": table, "norm.weight": table[0]}
    modules = [f"self_attn.{part}" for part in "qkvo"] + ["mlp.gate", "mlp.up", "mlp.down"]
    layer = {f"{name}_proj": table[:width] for name in modules}
    layer |= {f"{name}_layernorm": table[0] for name in ("input", "post_attention")}
    tensors |= {f"layers.{n}.{name}.weight": layer[name] for n in range(layers) for name in layer}
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors")
    config = {"model_type": "llama", "vocab_size": vocabulary, "tie_word_embeddings": True}
    config |= {"hidden_size": width, "intermediate_size": width, "num_hidden_layers": layers}
    (tmp_path / "config.json").write_text(json.dumps(config))
    size = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert_loads_in_little_more_than(size, tmp_path)
    (tmp_path / "model.safetensors").unlink()


def test_a_gguf_file(tmp_path):
    width, layers, vocabulary = 2048, 14, 65536

    def matrix(rows):
        return np.zeros((rows, width // 32 * 34), np.uint8), Type.Q8_0

    norm, square = np.ones(width, np.float32), matrix(width)
    tensors = {"token_embd.weight": matrix(vocabulary), "output_norm.weight": norm}
    for index in range(layers):
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            tensors[f"blk.{index}.{name}.weight"] = square
        tensors |= {f"blk.{index}.{name}_norm.weight": norm for name in ("attn", "ffn")}
    metadata = {
        "llama.context_length": 131072,
        "llama.embedding_length": width,
        "llama.feed_forward_length": width,
        "llama.block_count": layers,
        "llama.attention.head_count": 16,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "gpt-2",
        "tokenizer.ggml.tokens": [str(index) for index in range(vocabulary)],
        "tokenizer.ggml.merges": [f"{n // 10} {n % 10}" for n in range(10, vocabulary)],
    }
    path = write_gguf(tmp_path / "model.gguf", metadata, tensors)
    assert_loads_in_little_more_than(path.stat().st_size, path)
    path.unlink()


def test_a_quantised_folder(tmp_path):
    width, layers = 2048, 32
    zeros = functools.partial(np.zeros, dtype=np.int32)
    parts = {"qweight": zeros((width // 8, width)), "qzeros": zeros((16, width // 8))}
    parts["scales"], norm = np.ones((16, width), np.float16), np.ones(width, np.float16)
    tensors = {"embed_tokens.weight": np.ones((64, width), np.float16), "norm.weight": norm}
    modules = [f"self_attn.{part}" for part in "qkvo"] + ["mlp.gate", "mlp.up", "mlp.down"]
    for layer in (f"layers.{index}" for index in range(layers)):
        tensors |= {
            f"{layer}.{name}_proj.{part}": parts[part] for name in modules for part in parts
        }
        tensors |= {
            f"{layer}.{name}_layernorm.weight": norm for name in ("input", "post_attention")
        }
    path = tmp_path / "model.safetensors"
    safetensors.numpy.save_file(tensors, path)
    config = {"model_type": "llama", "vocab_size": 64, "tie_word_embeddings": True}
    config |= {"hidden_size": width, "intermediate_size": width, "num_hidden_layers": layers}
    config["quantization_config"] = {"quant_method": "gptq", "bits": 4, "sym": False}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert_loads_in_little_more_than(path.stat().st_size, tmp_path)
    path.unlink()
