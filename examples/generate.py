"""Streams text from a Llama or GPT-2 model, with all of its arithmetic in infini.ops.

pip install huggingface_hub ml_dtypes numpy safetensors 'tokenizers>=0.23,<1'
python examples/generate.py "Once upon a time" --model openai-community/gpt2
"""

import argparse
import json
import pathlib
from collections.abc import Iterator
from typing import Any

import huggingface_hub
import ml_dtypes  # noqa: F401 (It gives NumPy bfloat16.)
import numpy as np
import safetensors.numpy
import tokenizers
from infini import ops
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, Array]
PAGE_TOKENS = 16


class Linear:
    """Layers that read one input, side by side in one packed weight. Each is [out, in]."""

    def __init__(self, weights: Weights, *names: str) -> None:
        weight = np.concatenate([weights.pop(f"{name}.weight") for name in names])
        biases = [weights.pop(f"{name}.bias") for name in names if f"{name}.bias" in weights]
        self.weight = ops.PackedWeight(weight, trans_b=True)
        self.bias = np.concatenate(biases) if biases else None
        self.width = len(weight)

    def __call__(self, x: Array, activation: str | None = None) -> Array:
        out = np.empty((len(x), self.width), x.dtype)
        ops.linear(x, self.weight, self.bias, activation, out)
        return out


class Cache:
    """One sequence's keys and values, in pages. An engine would share the pages among many."""

    def __init__(self, model: "Model", tokens: int) -> None:
        pages = -(-tokens // PAGE_TOKENS)
        shape = (len(model.layers), pages, PAGE_TOKENS, model.key_heads, model.head_size)
        self.keys, self.values = np.empty(shape, model.dtype), np.empty(shape, model.dtype)
        self.block_table = np.arange(pages, dtype=np.int32)[None]
        self.length = 0

    def attend(self, layer: int, q: Array, k: Array, v: Array) -> Array:
        """Stores the new keys and values, and attends to all so far. Each is [T, heads, size]."""
        out = np.empty((1, *q.shape), q.dtype)
        ops.flash_attn_with_kvcache(
            q[None], self.keys[layer], self.values[layer], k[None], v[None],
            cache_seqlens=self.length, block_table=self.block_table, causal=True,
            window_size=(-1, -1), softcap=0.0, rotary_interleaved=False, num_splits=0,
            return_softmax_lse=False, out=out,
        )  # fmt: skip
        return out.reshape(len(q), -1)


class Model:
    layers: list[tuple[Any, ...]]
    heads: int
    key_heads: int
    head_size: int
    context: int

    def __init__(self, weights: Weights, embedding: str) -> None:
        self.embedding = weights[embedding]
        self.dtype = self.embedding.dtype
        self.head = Linear({"lm_head.weight": self.embedding, **weights}, "lm_head")

    def __call__(self, tokens: Array, cache: Cache) -> Array:
        """The logits of the token after these, which follow those in the cache."""
        x = np.empty((len(tokens), self.embedding.shape[1]), self.dtype)
        ops.embedding(tokens, self.embedding, x)
        x = self.transform(x, np.arange(cache.length, cache.length + len(tokens)), cache)
        cache.length += len(tokens)
        return self.head(x[-1:])

    def split_heads(self, qkv: Array) -> tuple[Array, Array, Array]:
        heads = qkv.reshape(len(qkv), -1, self.head_size)
        keys, values = self.heads, self.heads + self.key_heads
        return heads[:, :keys], heads[:, keys:values], heads[:, values:]

    def transform(self, x: Array, positions: Array, cache: Cache) -> Array:
        raise NotImplementedError


class Llama(Model):
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        super().__init__(weights, "embed_tokens.weight")
        self.heads = config["num_attention_heads"]
        self.key_heads = config.get("num_key_value_heads") or self.heads
        self.head_size = config.get("head_dim") or config["hidden_size"] // self.heads
        self.context, self.eps = config["max_position_embeddings"], config["rms_norm_eps"]
        self.rotations = rotations(config, self.head_size)
        self.norm = weights["norm.weight"]
        self.layers = [
            (
                weights[f"{at}.input_layernorm.weight"],
                Linear(weights, *(f"{at}.self_attn.{name}_proj" for name in "qkv")),
                Linear(weights, f"{at}.self_attn.o_proj"),
                weights[f"{at}.post_attention_layernorm.weight"],
                Linear(weights, f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"),
                Linear(weights, f"{at}.mlp.down_proj"),
            )
            for at in (f"layers.{index}" for index in range(config["num_hidden_layers"]))
        ]

    def transform(self, x: Array, positions: Array, cache: Cache) -> Array:
        residual = np.zeros_like(x)
        for index, (norm, qkv, mix, mlp_norm, gate_up, down) in enumerate(self.layers):
            ops.fused_add_rms_norm(x, residual, norm, self.eps)
            q, k, v = self.split_heads(qkv(x))
            ops.rotary_embedding(positions, q, k, self.rotations, self.head_size, True)
            x = mix(cache.attend(index, q, k, v))

            ops.fused_add_rms_norm(x, residual, mlp_norm, self.eps)
            hidden = np.empty((len(x), gate_up.width // 2), x.dtype)
            ops.silu_and_mul(gate_up(x), hidden)
            x = down(hidden)
        ops.fused_add_rms_norm(x, residual, self.norm, self.eps)
        return x


def rotations(config: dict[str, Any], head_size: int) -> Array:
    """For each position its cosines, then its sines."""
    rope = {**config, **(config.get("rope_parameters") or config.get("rope_scaling") or {})}
    frequencies = float(rope.get("rope_theta", 10000)) ** -(np.arange(0, head_size, 2) / head_size)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "llama3":  # The slow ones are slowed further, to reach longer contexts.
        turns = frequencies * rope["original_max_position_embeddings"] / (2 * np.pi)
        ramp = [rope["low_freq_factor"], rope["high_freq_factor"]]
        frequencies *= np.interp(turns, ramp, [1 / rope["factor"], 1])
    elif kind != "default":
        raise ValueError(f"this example has no rotary embedding of type {kind!r}")
    angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)
    return np.hstack([np.cos(angles), np.sin(angles)], dtype=np.float32)


class Gpt2(Model):
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        super().__init__(weights, "wte.weight")
        self.heads = self.key_heads = config["n_head"]
        self.head_size = config["n_embd"] // self.heads
        self.context, self.eps = config["n_positions"], config["layer_norm_epsilon"]
        self.positions = weights["wpe.weight"]
        # Its layers store their weights [in, out].
        weights.update({name: array.T for name, array in weights.items() if ".c_" in name})
        self.norm = weights["ln_f.weight"], weights["ln_f.bias"]
        self.layers = [
            (
                (weights[f"{at}.ln_1.weight"], weights[f"{at}.ln_1.bias"]),
                Linear(weights, f"{at}.attn.c_attn"),
                Linear(weights, f"{at}.attn.c_proj"),
                (weights[f"{at}.ln_2.weight"], weights[f"{at}.ln_2.bias"]),
                Linear(weights, f"{at}.mlp.c_fc"),
                Linear(weights, f"{at}.mlp.c_proj"),
            )
            for at in (f"h.{index}" for index in range(config["n_layer"]))
        ]

    def transform(self, x: Array, positions: Array, cache: Cache) -> Array:
        h = np.empty_like(x)
        ops.embedding(positions, self.positions, h)
        ops.add(x, h, x)
        for index, (norm, qkv, mix, mlp_norm, up, down) in enumerate(self.layers):
            ops.layer_norm(x, norm[0], norm[1], self.eps, h)
            ops.add(x, mix(cache.attend(index, *self.split_heads(qkv(h)))), x)
            ops.layer_norm(x, mlp_norm[0], mlp_norm[1], self.eps, h)
            ops.add(x, down(up(h, "gelu_tanh")), x)
        ops.layer_norm(x, self.norm[0], self.norm[1], self.eps, h)
        return h


def find(name: str) -> pathlib.Path:
    """A model's folder, which is downloaded if `name` is not one."""
    if pathlib.Path(name).is_dir():
        return pathlib.Path(name)
    files = ["config.json", "tokenizer.json", "model*.safetensors"]
    return pathlib.Path(huggingface_hub.snapshot_download(name, allow_patterns=files))


def load(folder: pathlib.Path, dtype: str) -> Model:
    config = json.loads((folder / "config.json").read_bytes())
    kind = config["model_type"], config.get("hidden_act", config.get("activation_function"))
    if kind not in ARCHITECTURES:
        raise ValueError(f"the model and its activation are {kind}; expected {[*ARCHITECTURES]}")
    weights = {}
    for file in folder.glob("model*.safetensors"):
        for name, stored in safetensors.numpy.load_file(file).items():
            weight = np.empty(stored.shape, dtype)
            ops.cast(stored, weight)
            weights[name.removeprefix("model.").removeprefix("transformer.")] = weight
    return ARCHITECTURES[kind](config, weights)


ARCHITECTURES: dict[tuple[str, str], type[Llama | Gpt2]] = {
    ("llama", "silu"): Llama,
    ("gpt2", "gelu_new"): Gpt2,
}


def generate(
    model: Model, prompt: list[int], count: int, temperature: float = 0, seed: int | None = None
) -> Iterator[int]:
    """Yields `count` tokens. At temperature 0, each is the likeliest."""
    if not 0 < len(prompt) <= model.context - count:
        raise ValueError(
            f"the prompt has {len(prompt)} tokens; expected 1 to {model.context - count}"
        )
    cache = Cache(model, len(prompt) + count)
    tokens, sampled = np.array(prompt), np.empty(1, np.int32)
    for step in range(count):
        ops.top_k_top_p_sampling_from_logits(
            model(tokens, cache),
            top_p=0.9,
            temperature=temperature,
            seed=seed,
            offset=step,
            out=sampled,
        )
        yield int(sampled[0])
        tokens = sampled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompt")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder"
    )
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16", "float16"])
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()

    folder = find(options.model)
    model = load(folder, options.dtype)
    ends = np.ravel(json.loads((folder / "config.json").read_bytes()).get("eos_token_id", []))
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt).ids
    # A character may span tokens, and a token's spacing depends on those before it.
    stream = tokenizers.decoders.DecodeStream(prompt, skip_special_tokens=True)
    print(options.prompt, end="", flush=True)
    for token in generate(model, prompt, options.tokens, options.temperature, options.seed):
        if token in ends:
            break
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
