"""Four layers of Qwen3-30B-A3B's shape in Q4_K_M, with random codes: quantising takes minutes."""

import pathlib

import gguf
import numpy as np

Type = gguf.GGMLQuantizationType
WIDTH, EXPERT_WIDTH, EXPERTS, HEADS, KEY_HEADS, HEAD_SIZE = 2048, 768, 128, 32, 4, 128
# The vocabulary shrinks with the layers, so that the head keeps its fraction of a token's time.
LAYERS, VOCABULARY = 4, 12288
METADATA = {
    "attention.head_count": HEADS,
    "attention.head_count_kv": KEY_HEADS,
    "attention.key_length": HEAD_SIZE,
    "attention.value_length": HEAD_SIZE,
    "block_count": LAYERS,
    "context_length": 40960,
    "embedding_length": WIDTH,
    "expert_count": EXPERTS,
    "expert_feed_forward_length": EXPERT_WIDTH,
    "expert_used_count": 8,
    "feed_forward_length": 6144,
    "vocab_size": VOCABULARY,
}
# Where a block's float16 scales are, and values that give weights of about ±0.02.
SCALES = {Type.Q4_K: (0, [1e-4, 7.5e-4]), Type.Q6_K: (208, [1.5e-5])}


def write(path: pathlib.Path) -> None:
    writer, random = gguf.GGUFWriter(path, "qwen3moe"), np.random.default_rng(0)
    for key, value in METADATA.items():
        writer.add_uint32(f"qwen3moe.{key}", value)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_freq_base(1e6)
    writer.add_tokenizer_model("none")

    def matrix(name: str, kind: Type, *shape: int, gain: float = 1) -> None:
        extents = (*shape[:-1], shape[-1] // 256, gguf.GGML_QUANT_SIZES[kind][1])
        blocks, (start, scales) = random.integers(0, 256, extents, np.uint8), SCALES[kind]
        as_float16 = (gain * np.array(scales)).astype(np.float16)
        blocks[..., start : start + as_float16.nbytes] = as_float16.view(np.uint8)
        writer.add_tensor(f"{name}.weight", blocks.reshape(*shape[:-1], -1), raw_dtype=kind)

    def norm(name: str, width: int) -> None:
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))

    # A token's own embedding outweighs what the layers add, so tokens spread over the experts.
    matrix("token_embd", Type.Q4_K, VOCABULARY, WIDTH, gain=200)
    matrix("output", Type.Q6_K, VOCABULARY, WIDTH)
    norm("output_norm", WIDTH)
    for index in range(LAYERS):
        # Q4_K_M has more bits for the value and down projections in half of the layers.
        layer, finer = f"blk.{index}", Type.Q6_K if index % 2 else Type.Q4_K
        for name, width in (("attn", WIDTH), ("attn_q", HEAD_SIZE), ("attn_k", HEAD_SIZE)):
            norm(f"{layer}.{name}_norm", width)
        matrix(f"{layer}.attn_q", Type.Q4_K, HEADS * HEAD_SIZE, WIDTH)
        matrix(f"{layer}.attn_k", Type.Q4_K, KEY_HEADS * HEAD_SIZE, WIDTH)
        matrix(f"{layer}.attn_v", finer, KEY_HEADS * HEAD_SIZE, WIDTH)
        matrix(f"{layer}.attn_output", Type.Q4_K, WIDTH, HEADS * HEAD_SIZE)
        norm(f"{layer}.ffn_norm", WIDTH)
        router = random.normal(0, 0.02, (EXPERTS, WIDTH)).astype(np.float32)
        writer.add_tensor(f"{layer}.ffn_gate_inp.weight", router)
        matrix(f"{layer}.ffn_gate_exps", Type.Q4_K, EXPERTS, EXPERT_WIDTH, WIDTH)
        matrix(f"{layer}.ffn_up_exps", Type.Q4_K, EXPERTS, EXPERT_WIDTH, WIDTH)
        matrix(f"{layer}.ffn_down_exps", finer, EXPERTS, WIDTH, EXPERT_WIDTH)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
