"""`accelerate` on transformers' models: small random ones for behaviour, real ones for proof."""

import copy
import math
import pickle
import sys

import pytest
import torch
import transformers
from harness import marks, models
from harness.models import CLOSE, VERSION, StockCalls, batch, outputs, tiny
from infini.ops.torch import accelerate, report, restore
from torch.testing import assert_close
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

pytestmark = marks.ON_CPU_KERNELS

GREEDY = {"max_new_tokens": 6, "min_new_tokens": 6, "do_sample": False}
ROTATING = "scaled_dot_product_attention and rotary_embedding"
PLAIN = {"scaled_dot_product_attention", "layer_norm"}
LLAMA = {ROTATING, "rms_norm"}
# Version 5 stacks the experts.
MIXTURE = LLAMA if VERSION < (5, 0) else LLAMA | {"fused_moe"}
KERNELS = {
    "bert": PLAIN,
    "clip_text_model": PLAIN | {"quick_gelu"},
    **{kind: {ROTATING, "layer_norm", "linear"} for kind in ("falcon", "gpt_neox", "olmo", "phi")},
    "gpt2": PLAIN | {"gemm"},
    **dict.fromkeys(("mixtral", "qwen3_moe"), MIXTURE),
    "t5": {"rms_norm"},
    "whisper": PLAIN | {"conv1d"},
}
# Their attention clamps or joins heads, or their layers route. Elsewhere, whole layers are fused.
FUSED = {"mixtral": None, "olmo": "MLP", "phi": "MLP", "qwen3_moe": None, "t5": "LayerFF"}
if VERSION < (5, 3):
    FUSED["falcon"] = "MLP"
if VERSION < (5, 0):
    FUSED["clip_text_model"] = "MLP"  # Its attention adds two masks.
# What a model does in a line of its own code: routing, and the activation of a convolution.
STILL_STOCK = {"mixtral": {"linear", "mm"}, "qwen3_moe": {"linear", "mm"}, "whisper": {"gelu"}}
if VERSION < (5, 3):
    STILL_STOCK["t5"] = {"bmm"}  # It spells its attention out.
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
    assert replaced >= KERNELS.get(kind, LLAMA)
    for inputs in (batch(), batch(padded=False)):
        with StockCalls() as calls:
            result = outputs(model, inputs)
        # Older releases make their angles with a product.
        assert calls.names - {"bmm"} <= STILL_STOCK.get(kind, set())
        assert calls.ours["scaled_dot_product_attention"] >= 2 or "bmm" in STILL_STOCK[kind]
        assert calls.ours["rotary_embedding"] == 2 * (ROTATING in replaced)
        assert_close(result, outputs(stock, inputs), **CLOSE)
    fused = [one.kind for one in report(model).replaced.values() if one.detail == "fused"]
    ending = FUSED.get(kind, ("Layer", "Block"))
    assert not ending or any(name.endswith(ending) for name in fused)


@pytest.mark.parametrize("kind", ["bert", "gpt2", "llama", "phi3", "qwen3"])
def test_one_trace_serves_every_shape_and_no_part_is_called(kind):
    stock, model = pair(kind, num_hidden_layers=1)
    called = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_name.startswith("forward_of_"):
            called.add(frame.f_code.co_name.removeprefix("forward_of_"))

    for shape in ((1, 1), (5, 1), (1, 9), (4, 8), (2, 32)):
        tokens = torch.arange(3, 3 + math.prod(shape)).view(shape)
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        sys.setprofile(note)
        try:
            result = outputs(model, inputs)
        finally:
            sys.setprofile(None)
        assert_close(result, outputs(stock, inputs), **CLOSE)
    assert any(name.endswith(("Layer", "Block")) for name in called)
    assert not any(name.endswith(("Attention", "MLP", "Output")) for name in called)


def test_a_block_that_hands_a_symbol_to_pytorch(monkeypatch):
    """DiffLlama splits what its cache returns. Taken for a tensor, a symbol would crash that."""
    monkeypatch.setitem(models.CONFIGS, "diffllama", models.LLAMA)
    stock, model = pair("diffllama")
    assert_close(outputs(model), outputs(stock), **CLOSE)


def narrow_the_mlp(model):
    mlp = model.model.layers[0].mlp
    for weight in (mlp.gate_proj.weight, mlp.up_proj.weight):
        weight.data = weight.data[:40]
    mlp.down_proj.weight.data = mlp.down_proj.weight.data[:, :40]


def misalign(model):
    weight = model.model.layers[0].mlp.down_proj.weight
    odd = torch.frombuffer(bytearray(weight.nbytes + 1), dtype=torch.float32, offset=1)
    weight.data = odd.view_as(weight).copy_(weight.data * 2)


def unregister(model):
    norm = model.model.layers[0].input_layernorm
    values = norm.weight.data * 2
    del norm.weight
    norm.weight = values


CHANGES = {
    "pruned": narrow_the_mlp,
    "misaligned": misalign,
    "no longer a parameter": unregister,
    "scaling": lambda model: setattr(model.model.layers[0].self_attn, "scaling", 0.01),
    "epsilon": lambda model: setattr(
        model.model.layers[0].input_layernorm, "variance_epsilon", 9.0
    ),
    "activation": lambda model: setattr(model.model.layers[0].mlp, "act_fn", torch.nn.ReLU()),
    "bias": lambda model: setattr(
        model.model.layers[0].self_attn.v_proj, "bias", torch.nn.Parameter(torch.ones(16))
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_after_the_trace_is_followed(change):
    stock, model = pair("llama")
    before = outputs(model)
    CHANGES[change](stock), CHANGES[change](model)
    assert (outputs(stock) - before).abs().max() > 1e-2
    assert_close(outputs(model), outputs(stock), **CLOSE)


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


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("kind", ["gemma", "mixtral", "phi3", "t5"])
def test_halves_are_about_as_exact_as_pytorch_s(kind, dtype):
    stock, model = (one.to(dtype) for one in pair(kind))
    with StockCalls() as calls:
        ours = outputs(model)
    theirs, exact = outputs(stock), outputs(stock.float())
    assert ours.dtype == dtype
    assert "rsqrt" not in calls.names
    assert (ours - exact).norm() < 2 * (theirs - exact).norm()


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
    stock, model = pair(
        "llama", **{"rope_scaling" if VERSION < (5, 0) else "rope_parameters": scaling}
    )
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


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("kind", ["bert", "llama"])
def test_asking_for_hidden_states_costs_nothing_later(kind, when):
    def calls(model):
        with StockCalls() as profile:
            outputs(model)
        return profile.names, profile.ours

    model, untouched = tiny(kind), accelerate(tiny(kind))
    if when == "after":
        accelerate(model)
    with torch.no_grad():
        model(**batch(), output_hidden_states=True)
    if when == "before":
        accelerate(model)
    assert calls(model) == calls(untouched)
    assert report(model) == report(untouched)
    assert not calls(restore(model))[1]


@pytest.mark.skipif("hrm_text" not in transformers.CONFIG_MAPPING, reason="a later family")
def test_a_model_with_its_own_setter_of_attention(monkeypatch):
    monkeypatch.setitem(models.CONFIGS, "hrm_text", models.LLAMA)
    stock, model = pair("hrm_text")
    with StockCalls() as calls:
        result = outputs(model)
    assert calls.ours["scaled_dot_product_attention"]
    assert_close(result, outputs(stock), **CLOSE)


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
        one.gradient_checkpointing_enable({"use_reentrant": False})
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
    assert "'eager'" in report(accelerate(model)).replaced["model.layers.0.self_attn"].detail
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


def test_a_pickle_is_accelerated_and_transformers_is_untouched():
    model = accelerate(tiny("llama"))
    expected, twin = outputs(model), pickle.loads(pickle.dumps(model))
    assert torch.equal(outputs(twin), expected)
    assert report(twin) == report(model)
    assert ALL_ATTENTION_FUNCTIONS["sdpa"] is sdpa_attention_forward


@pytest.mark.parametrize("kind", ["gpt_neox", "llama"])
def test_models_that_share_a_configuration_keep_their_own_attention(kind):
    def is_ours(model):
        with StockCalls() as calls:
            outputs(model)
        ran = "scaled_dot_product_attention" not in calls.names
        assert bool(report(model).replaced) == ran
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
    model = accelerate(tiny("gpt2")).to("meta")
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


def test_classes_do_not_share_a_limit_on_recompilation():
    torch.compiler.reset()
    with torch._dynamo.config.patch(recompile_limit=1), torch.no_grad():
        for kind in ("gemma", "llama", "phi3"):
            stock, model = (one.model.layers[0].mlp for one in pair(kind, num_hidden_layers=1))
            model.compile(backend="eager", fullgraph=True)
            assert_close(model(x := torch.randn(2, 32)), stock(x))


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
