"""`accelerate` on transformers' models: small random ones for behaviour, real ones for proof."""

import copy
import pickle
import sys

import pytest
import torch
import transformers
from harness import models, programs
from harness.models import StockCalls, batch, outputs, tiny
from infini.ops.torch import accelerate, report, restore
from torch.testing import assert_close
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

pytestmark = [pytest.mark.needs("cpu"), pytest.mark.needs("native")]

CLOSE = {"rtol": 1e-4, "atol": 1e-4}
GREEDY = {"max_new_tokens": 6, "min_new_tokens": 6, "do_sample": False}
ROTATING = "self-attention with rotary_embedding"
ROTARY = {"decoder layer", "fused gated MLP", ROTATING, "rms_norm"}
# If one of these fails after an upgrade of transformers, see the fingerprints in recognition.py.
BLOCKS = {
    "bert": {"fused MLP", "linear, add and norm", "self-attention"},
    "gpt2": {"fused MLP", "gemm", "self-attention", "decoder layer"},
    "gpt_neox": {"fused MLP"},
    "helium": {"fused gated MLP"},
    "llama": ROTARY,
    "mistral": ROTARY,
    "phi": {"fused MLP"},
    "qwen2": ROTARY,
    "qwen3": ROTARY,
    "t5": {"rms_norm"},
}
# Helium has a norm of its own, and T5 a position bias.
STILL_STOCK = {"helium": {"rsqrt"}, "t5": {"scaled_dot_product_attention"}}
PROSE = [
    "The ferry leaves at seven, and in winter it is still dark when it reaches the island.",
    "Whisk the eggs with the sugar until pale, then fold in the flour a little at a time.",
    "A binary search halves the range at each step, so a million items need only twenty.",
    "She had never seen so much snow, and she stood at the window for most of the morning.",
    "Prices rose by three percent last year, mostly because rent and food cost more.",
    "The committee will meet again on Tuesday to vote on the plan for the new bridge.",
]


def pair(kind, **changes):
    return tiny(kind, **changes), accelerate(tiny(kind, **changes))


@pytest.mark.parametrize("kind", models.CONFIGS)
def test_families(kind):
    stock, model = pair(kind)
    replaced = {entry.detail for entry in report(model).replaced.values()}
    assert replaced >= BLOCKS[kind]
    assert (ROTATING in replaced) == (BLOCKS[kind] is ROTARY)
    for inputs in (batch(), batch(padded=False)):
        with StockCalls() as calls:
            result = outputs(model, inputs)
        assert calls.names == STILL_STOCK.get(kind, set())
        assert_close(result, outputs(stock, inputs), **CLOSE)


@pytest.mark.parametrize(
    "options", [{}, {"cache_implementation": "static"}, {"num_beams": 2}], ids=str
)
@pytest.mark.parametrize("kind", ["gpt2", "llama", "mistral"])
def test_generation(kind, options):
    for inputs in (batch(), batch(padded=False)):
        theirs, ours = (
            model.generate(
                **inputs, **GREEDY, **options, output_logits=True, return_dict_in_generate=True
            )
            for model in pair(kind)
        )
        assert torch.equal(ours.sequences, theirs.sequences)
        assert_close(ours.logits, theirs.logits, **CLOSE)


def test_continuous_batching():
    def tokens(model):
        results = model.generate_batch(
            [[5, 6, 7, 8], [9, 10]],
            transformers.GenerationConfig(max_new_tokens=5, do_sample=False, eos_token_id=-1),
            continuous_batching_config=transformers.ContinuousBatchingConfig(
                num_blocks=16, max_batch_tokens=32
            ),
            progress_bar=False,
        )
        return [result.generated_tokens for result in results.values()]

    theirs, ours = map(tokens, pair("llama"))
    assert [len(one) for one in theirs] == [5, 5]
    assert ours == theirs


def test_cross_attention():
    stock, model = pair("gpt2", add_cross_attention=True)
    inputs = {**batch(), "encoder_hidden_states": torch.randn(3, 4, 32)}
    assert_close(outputs(model, inputs), outputs(stock, inputs), **CLOSE)


def test_a_second_call_with_several_tokens_and_a_cache():
    results, tokens = [], batch()["input_ids"]
    for model in pair("llama"):
        cache = transformers.DynamicCache()
        with torch.no_grad():
            model(tokens[:, :4], past_key_values=cache)
            results.append(model(tokens[:, 4:], past_key_values=cache).logits)
    assert_close(*results, **CLOSE)


def test_scaled_rotary_embedding():
    scaling = {"rope_type": "yarn", "factor": 4.0, "rope_theta": 100.0}
    stock, model = pair("llama", rope_parameters=scaling)
    assert_close(outputs(model), outputs(stock), **CLOSE)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "llama"])
def test_hidden_states_and_later_hooks(kind):
    results = []
    for model in pair(kind):
        linear = next(one for one in model.modules() if type(one).__name__ in ("Linear", "Conv1D"))
        linear.register_forward_hook(lambda *call: call[-1] * 2)
        with torch.no_grad():
            results.append(model(**batch(padded=False), output_hidden_states=True).hidden_states)
    assert_close(*results, **CLOSE)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "llama"])
def test_a_later_hook_on_any_module_is_called(kind):
    def calls(model):
        """One module at a time, since a hook on one sends its parents down the stock path."""
        seen = []
        for name, module in model.named_modules():
            with module.register_forward_hook(lambda *_, name=name: seen.append(name)):
                outputs(model)
        return seen

    stock, model = pair(kind, num_hidden_layers=1)
    assert calls(model) == calls(stock)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_training_takes_the_stock_path(kind):
    stock, model = pair(kind)
    calls = []
    for one in (stock, model):
        one.gradient_checkpointing_enable()
        mlp = next(module for name, module in one.named_modules() if name.endswith("mlp"))
        mlp.register_forward_pre_hook(lambda *_, one=one: calls.append(one))
        torch.manual_seed(0)
        one.train()(**batch(), labels=batch()["input_ids"]).loss.backward()
    assert calls == [stock, stock, model, model]  # The checkpoint is computed again.
    for ours, theirs in zip(model.parameters(), stock.parameters(), strict=True):
        assert torch.equal(ours.grad, theirs.grad)


def test_eager_attention_is_kept_for_its_weights():
    stock, model = tiny("llama"), tiny("llama")
    stock.set_attn_implementation("eager"), model.set_attn_implementation("eager")
    assert "'eager'" in report(accelerate(model)).left[":attention"].detail
    later = accelerate(tiny("llama"))
    later.set_attn_implementation("eager")
    with torch.no_grad():
        weights = [
            one(**batch(padded=False), output_attentions=True).attentions
            for one in (stock, model, later)
        ]
    assert len(weights[0]) == 2
    assert_close(weights[1:], [weights[0]] * 2, **CLOSE)


def test_saving_and_tied_weights(tmp_path):
    stock, model = pair("llama")
    outputs(model)
    assert model.lm_head.weight is model.model.embed_tokens.weight
    assert_close(model.state_dict(), stock.state_dict(), rtol=0, atol=0)
    for name, one in (("stock", stock), ("ours", model)):
        one.save_pretrained(tmp_path / name)
        with torch.no_grad():
            one.model.embed_tokens.weight.mul_(2)
    for path in (tmp_path / "stock").iterdir():
        assert (tmp_path / "ours" / path.name).read_bytes() == path.read_bytes()
    assert_close(outputs(copy.deepcopy(model)), outputs(stock), **CLOSE)
    assert torch.equal(outputs(restore(model)), outputs(stock))


def test_unpickling_registers_the_attention_function(monkeypatch):
    model = accelerate(tiny("llama"))
    expected, data = outputs(model), pickle.dumps(model)
    # As in a process that has accelerated nothing.
    monkeypatch.setitem(ALL_ATTENTION_FUNCTIONS._global_mapping, "sdpa", sdpa_attention_forward)
    with StockCalls() as calls:
        assert torch.equal(outputs(pickle.loads(data)), expected)
    assert not calls.names


@pytest.mark.parametrize("kind", ["gpt_neox", "llama"])
def test_models_that_share_a_configuration_keep_their_own_attention(kind):
    def is_ours(model):
        with StockCalls() as calls:
            outputs(model)
        ran = "scaled_dot_product_attention" not in calls.names
        assert (":attention" in report(model).replaced) == ran
        return ran

    first = tiny(kind)
    second = type(first)(first.config).eval()
    expected = outputs(second)
    accelerate(first)
    later = type(first)(first.config).eval()
    assert first.config is second.config is later.config
    assert first.config._attn_implementation == "sdpa"
    assert [is_ours(one) for one in (first, second, later)] == [True, False, False]
    assert torch.equal(outputs(second), expected)
    accelerate(second), restore(first)
    assert [is_ours(one) for one in (first, second, later)] == [False, True, False]


def test_a_device_with_no_kernels():
    tokens = batch()["input_ids"].to("meta")
    model = accelerate(tiny("llama")).to("meta")
    with torch.no_grad():
        assert model(
            tokens, attention_mask=torch.ones(3, 1, 7, 7, dtype=bool, device="meta")
        ).logits.shape == (3, 7, 97)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "llama"])
def test_one_graph_under_torch_compile(kind):
    stock, model = pair(kind, num_hidden_layers=1)
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=kind == "llama")
    assert_close(outputs(compiled), outputs(stock), **CLOSE)
    with torch.profiler.profile() as profile:
        outputs(compiled)
    names = {event.name for event in profile.events()}
    assert {"infini::linear", "infini::scaled_dot_product_attention"} <= names
    assert not {"aten::addmm", "aten::mm"} & names


def test_float64_attention_is_left_to_pytorch_under_torch_compile():
    stock, model = (each.double() for each in pair("bert", num_hidden_layers=1))
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    assert_close(outputs(compiled), outputs(stock))


def test_a_later_hook_on_attention_gets_the_stock_keywords():
    _, model = pair("llama")
    keywords = set()
    model.model.layers[0].self_attn.register_forward_pre_hook(
        lambda _module, _args, kwargs: keywords.update(kwargs), with_kwargs=True
    )
    outputs(model)
    assert "hidden_states" in keywords


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "sentence-transformers/all-MiniLM-L6-v2",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_real_weights(name):
    generates = "MiniLM" not in name
    auto = transformers.AutoModelForCausalLM if generates else transformers.AutoModel
    model = auto.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        name, padding_side="left" if generates else "right"
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    texts = ["The three longest rivers of Europe, from north to south, are", "To boil an egg,"]
    batches = [tokenizer(some, padding=True, return_tensors="pt") for some in (texts[:1], texts)]

    def results():
        values = torch.cat([outputs(model, inputs) for inputs in batches])
        if not generates:
            return values, None
        options = {**GREEDY, "pad_token_id": tokenizer.pad_token_id}
        return values, [model.generate(**inputs, **options).tolist() for inputs in batches]

    exact, tokens = results()
    accelerate(model)
    with StockCalls() as calls:
        values, our_tokens = results()
    assert not calls.names
    assert_close(values, exact, rtol=0, atol=1e-3)
    assert our_tokens == tokens

    prose = tokenizer(PROSE, padding=True, return_tensors="pt")
    exact = outputs(restore(model), prose)
    stock_errors = (outputs(model.bfloat16(), prose) - exact).norm(dim=-1)
    our_errors = (outputs(accelerate(model), prose) - exact).norm(dim=-1)
    # Both round each layer's output, and which is nearer for one token is chance. So we fail if we
    # are further on average by more than three standard errors.
    excess = our_errors - stock_errors
    assert excess.mean() <= 3 * excess.std() / len(excess) ** 0.5


def test_the_sharded_example_on_two_ranks():
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    example = programs.ROOT / "examples/sharded_mlp.py"
    text = programs.run(*launcher, *loopback, example, timeout=300, GLOO_SOCKET_IFNAME="lo").stdout
    # Sums in bfloat16 would differ by 4e-3, and a bias added twice by 0.5.
    assert float(text.split("2 ranks; difference from one process:")[1]) < 1e-5
