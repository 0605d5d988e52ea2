"""examples/generate.py against transformers."""

import runpy
import sys
import types

import numpy as np
import pytest
from harness import programs

pytestmark = [pytest.mark.needs("cpu"), pytest.mark.needs("native"), pytest.mark.big]

SCRIPT = programs.ROOT / "examples/generate.py"
PROMPT = "The three most important things to know about matrices are"


@pytest.fixture(scope="module")
def example():
    return types.SimpleNamespace(**runpy.run_path(SCRIPT))


def assert_agrees(example, folder, prompt):
    import torch
    import transformers

    stock = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    stock.generation_config.eos_token_id = None
    expected = stock.generate(
        torch.tensor([prompt]),
        max_new_tokens=32,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = expected.sequences[0, len(prompt) :].tolist()
    model = example.load(folder, "float32")
    assert list(example.generate(model, prompt, 32)) == tokens

    cache = example.Cache(model, len(prompt) + 32)
    for given, logits in zip([prompt, *([t] for t in tokens[:-1])], expected.logits, strict=True):
        ours = torch.from_numpy(model(np.array(given), cache))
        # GPT-2's logits share an offset of over 100, which float32 carries to about 1e-5 of itself.
        torch.testing.assert_close(ours, logits, rtol=1e-4, atol=1e-3)
        torch.testing.assert_close(ours.log_softmax(-1), logits.log_softmax(-1), rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"])
def test_logits_and_greedy_tokens_of_real_models(example, name):
    folder = example.find(name)
    tokenizer = example.tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert_agrees(example, folder, tokenizer.encode(PROMPT).ids)


def test_a_sharded_llama_3_with_biases_and_a_head_of_its_own(example, tmp_path):
    import torch
    import transformers

    rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0}
    rope |= {
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 32,
    }
    sizes = {"hidden_size": 48, "intermediate_size": 80, "head_dim": 20, "vocab_size": 200}
    counts = {"num_hidden_layers": 2, "num_attention_heads": 6, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(
        **sizes, **counts, rope_parameters=rope, attention_bias=True, mlp_bias=True
    )
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    model.save_pretrained(tmp_path, max_shard_size="100KB")
    assert_agrees(example, example.find(str(tmp_path)), list(range(3, 40)))


def test_the_command_streams_text_without_pytorch():
    arguments = ["generate.py", "The capital of France is", "--tokens=4", "--dtype=bfloat16"]
    source = f"""
import runpy, sys
sys.modules["torch"] = None
sys.argv = {arguments!r}
runpy.run_path({str(SCRIPT)!r}, run_name="__main__")
"""
    text = programs.run(sys.executable, "-c", source).stdout
    assert text.startswith("The capital of France is Paris")
