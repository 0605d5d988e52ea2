"""Transformers' continuous batching, and models sharded over two ranks."""

import os
import sys

import pytest
import transformers
from harness import marks, programs
from harness.models import VERSION, tiny
from infini import ops
from infini.ops.torch import accelerate
from transformers.generation import continuous_batching

pytestmark = marks.ON_CPU_KERNELS

# With more tokens than a step takes, and than a page holds.
PROMPTS = [[5, 6, 7, 8], [9, 10], list(range(3, 43))]


def batched_tokens(model):
    config = transformers.GenerationConfig(max_new_tokens=5, do_sample=False, eos_token_id=-1)
    sizes, options = {"num_blocks": 16, "max_batch_tokens": 32}, {}
    if hasattr(transformers, "ContinuousBatchingConfig"):
        options["continuous_batching_config"] = transformers.ContinuousBatchingConfig(**sizes)
    else:
        vars(config).update(sizes)
    if "sdpa_paged" in transformers.AttentionInterface():
        model.config._attn_implementation = "sdpa_paged"
    results = model.generate_batch(PROMPTS, config, progress_bar=False, **options)
    return [results[name].generated_tokens for name in sorted(results)]


@pytest.mark.parametrize("kind", ["llama", "qwen3", "mistral"])
def test_continuous_batching(kind, monkeypatch):
    # It runs in a thread of its own, which the profiler does not follow.
    tables, attend = [], ops.flash_attn_varlen_func

    def watched(*args, **options):
        attend(*args, **options)
        tables.append(options["block_table"])

    monkeypatch.setattr(ops, "flash_attn_varlen_func", watched)
    if VERSION < (5, 0):  # It can't tell how much memory a CPU has.
        handler = continuous_batching.cache.PagedAttentionMemoryHandler
        monkeypatch.setattr(handler, "get_available_memory", lambda *_: 2**30)
    theirs, ours = map(batched_tokens, (tiny(kind), accelerate(tiny(kind))))
    assert [len(one) >= 5 for one in theirs] == [True] * 3
    assert ours == theirs
    # A window's cache is a ring, which transformers gathers for us.
    assert sum(table is not None for table in tables) >= (0 if kind == "mistral" else 10)


def on_two_ranks(*command):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    variables = {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": os.pathsep.join(sys.path)}
    return programs.run(*launcher, *loopback, *command, timeout=300, **variables).stdout


def test_the_sharded_example():
    text = on_two_ranks(programs.ROOT / "examples/sharded_mlp.py")
    # Sums in bfloat16 would differ by 4e-3, and a bias added twice by 0.5.
    assert float(text.split("2 ranks; difference from one process:")[1]) < 1e-5


def test_tensor_parallelism(tmp_path):
    tiny("llama", vocab_size=98, tie_word_embeddings=False, attention_bias=True).save_pretrained(
        tmp_path
    )
    assert (
        on_two_ranks(programs.ROOT / "tests/pytorch/sharded_model.py", tmp_path).count("agrees")
        == 2
    )
