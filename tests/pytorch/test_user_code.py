"""Wherever the stock model would run the user's code, an accelerated one runs it too."""

import copy
import functools
import pickle
import sys

import peft
import pytest
import torch
import transformers
from harness import marks, programs
from harness.layers import X, assert_ours, pair
from harness.models import CLOSE, StockCalls, batch, outputs, tiny
from infini.ops.torch import accelerate, report, restore, verify
from torch import nn
from torch.testing import assert_close
from torch.utils._pytree import tree_map_only
from transformers import activations, masking_utils
from transformers.integrations import sdpa_attention
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS
from transformers.models.bert import modeling_bert as bert
from transformers.models.gpt2 import modeling_gpt2 as gpt2
from transformers.models.llama import modeling_llama as llama

pytestmark = marks.WITHOUT_GRADIENTS


def skew(value):
    """Not a mere scaling, which a norm would undo."""
    return tree_map_only(
        torch.Tensor, lambda x: x.add(x.sin(), alpha=0.1) if x.is_floating_point() else x, value
    )


def skewed(function):
    """With the original's name and module, as most patches have."""
    return functools.wraps(function)(lambda *args, **kwargs: skew(function(*args, **kwargs)))


def assert_honoured(kind, change, when="after"):
    """`change(stock, model)` must alter the stock model's answer, and ours alike."""
    stock, model = tiny(kind), tiny(kind)
    unchanged = outputs(stock)
    if when == "after":
        outputs(accelerate(model))
    change(stock, model)
    if when == "before":
        accelerate(model)
    expected = outputs(stock)
    assert (expected - unchanged).abs().max() > 1e-2
    assert_close(outputs(model), expected, **CLOSE)


PATCHES = [
    ("llama", nn.Linear, "forward"),
    ("llama", nn.Linear, "__call__"),
    ("llama", nn.Module, "__call__"),
    ("llama", nn.Module, "_call_impl"),
    ("llama", nn.functional, "linear"),
    ("llama", nn.functional, "silu"),
    ("llama", nn.functional, "scaled_dot_product_attention"),
    ("llama", torch, "rsqrt"),
    ("llama", torch.Tensor, "mean"),
    ("llama", torch.Tensor, "__mul__"),
    ("llama", activations.SiLUActivation, "forward"),
    ("llama", llama.LlamaMLP, "forward"),
    ("llama", llama.LlamaRMSNorm, "forward"),
    ("llama", llama.LlamaAttention, "forward"),
    ("llama", llama.LlamaDecoderLayer, "forward"),
    ("llama", llama.LlamaRotaryEmbedding, "forward"),
    ("llama", llama, "apply_rotary_pos_emb"),
    ("llama", llama, "rotate_half"),
    ("llama", sdpa_attention, "repeat_kv"),
    ("gpt2", transformers.Conv1D, "forward"),
    ("gpt2", torch, "addmm"),
    ("gpt2", torch, "layer_norm"),
    ("gpt2", torch, "tanh"),
    ("gpt2", nn.Dropout, "forward"),
    ("gpt2", nn.functional, "dropout"),
    ("gpt2", gpt2.GPT2Attention, "forward"),
    ("bert", nn.LayerNorm, "forward"),
    ("bert", bert.BertOutput, "forward"),
]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("kind", "owner", "name"), PATCHES, ids=lambda value: getattr(value, "__name__", value)
)
def test_a_patch_is_run_and_once_undone_costs_nothing(kind, owner, name, when, monkeypatch):
    patch = skewed(getattr(owner, name))
    assert_honoured(kind, lambda *_: monkeypatch.setattr(owner, name, patch), when)
    monkeypatch.undo()
    model = accelerate(tiny(kind, num_hidden_layers=1))
    with StockCalls() as calls:
        outputs(model)
    assert not calls.names


PATCHED_FIRST = """
import functools, torch
from torch import nn

stock = nn.Linear.forward
nn.Linear.forward = functools.wraps(stock)(lambda self, x: 2 * stock(self, x))
nn.SiLU.forward = nn.ReLU.forward
nn.functional.gelu = torch.tanh
nn.LayerNorm.forward = torch.autocast("cpu")(nn.LayerNorm.forward)
from infini.ops.torch import accelerate, report

model = nn.Sequential(nn.Linear(4, 4), nn.SiLU(), nn.GELU(), nn.LayerNorm(4))
print(*(entry.detail for entry in report(accelerate(model)).left.values()), sep="\\n")
nn.Linear.forward = stock
print(list(report(accelerate(model)).replaced))
"""


def test_patches_from_before_we_were_imported():
    assert programs.run(sys.executable, "-c", PATCHED_FIRST).stdout.splitlines()[1:] == [
        "Linear.forward has been patched",
        "SiLU.forward has been patched",
        "torch.nn.functional.gelu has been patched",
        "LayerNorm.forward has been patched",
        "['0']",
    ]


def test_a_patch_to_the_class_that_a_layer_has_now(monkeypatch):
    stock, model = pair()
    monkeypatch.setattr(type(model[0]), "forward", lambda self, x: self.bias.expand(2, 5, -1))
    assert_close(model(X), stock[3].bias.expand(2, 5, -1))


def test_a_pickle_that_is_loaded_under_a_patch(monkeypatch):
    stock, model = pair()
    monkeypatch.setattr(nn.Linear, "forward", skewed(nn.Linear.forward))
    assert_close(pickle.loads(pickle.dumps(model))(X), stock(X))


def test_a_later_patch_under_torch_compile(monkeypatch):
    stock, model = pair()
    monkeypatch.setattr(nn.Linear, "forward", lambda self, x: x @ self.weight.T)
    assert_close(torch.compile(model, backend="eager", fullgraph=True)(X), stock(X))


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("kind", ["bert", "gpt2", "gpt_neox", "llama", "mistral"])
@pytest.mark.parametrize("table", ["_global_mapping", "_local_mapping"])
def test_the_user_s_own_sdpa(table, kind, when, monkeypatch):
    keywords = []

    def theirs(*args, **kwargs):
        keywords.append(sorted(kwargs))
        return skew(sdpa_attention.sdpa_attention_forward(*args, **kwargs))

    def register(*_):
        monkeypatch.setitem(getattr(ALL_ATTENTION_FUNCTIONS, table), "sdpa", theirs)

    assert_honoured(kind, register, when)
    assert keywords[:2] == keywords[2:]
    assert "the function for 'sdpa' has been replaced" in str(report(accelerate(tiny(kind))))


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_attention_function_for_one_family(when, monkeypatch):
    functions = transformers.AttentionInterface()
    functions["sdpa"] = skewed(sdpa_attention.sdpa_attention_forward)
    assert_honoured(
        "llama", lambda *_: monkeypatch.setattr(llama, "ALL_ATTENTION_FUNCTIONS", functions), when
    )


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_user_s_own_mask_for_sdpa(when, monkeypatch):
    def theirs(**kwargs):
        return torch.ones_like(masking_utils.sdpa_mask(**kwargs))

    masks = transformers.AttentionMaskInterface._global_mapping
    assert_honoured("llama", lambda *_: monkeypatch.setitem(masks, "sdpa", theirs), when)


def scale_in_place(_module, _args, kwargs):
    kwargs["position_embeddings"][0].data.mul_(0.5)


def scale_one_half(_module, _args, kwargs):
    kwargs["position_embeddings"][1][..., :4] *= 0.5


def scale_every_tensor(_module, args, kwargs):
    return args, skew(kwargs)


def keep_one_position(_module, args, kwargs):
    angles = [one[:, -1:] for one in kwargs["position_embeddings"]]
    return args, {**kwargs, "position_embeddings": angles}


def swap_sin(_module, args, kwargs):
    cos, sin = kwargs["position_embeddings"]
    return args, {**kwargs, "position_embeddings": (cos, -sin)}


def drop_the_mask(_module, args, kwargs):
    return args, {**kwargs, "attention_mask": None}


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("name", ["model.layers.1", "model.layers.1.self_attn"])
@pytest.mark.parametrize(
    "hook",
    [
        scale_in_place,
        scale_one_half,
        scale_every_tensor,
        keep_one_position,
        swap_sin,
        drop_the_mask,
    ],
)
def test_a_hook_that_edits_arguments(hook, name, when):
    def register(*models):
        for model in models:
            model.get_submodule(name).register_forward_pre_hook(hook, with_kwargs=True)

    assert_honoured("llama", register, when)


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("kind", "name", "attribute"),
    [
        ("llama", "model.layers.0.mlp", "act_fn"),
        ("llama", "model.layers.0.self_attn", "o_proj"),
        ("llama", "model.layers.0", "mlp"),
        ("bert", "encoder.layer.0.intermediate.intermediate_act_fn", "act"),
    ],
)
def test_a_function_in_the_place_of_a_part(kind, name, attribute, when):
    def assign(*models):
        for model in models:
            delattr(model.get_submodule(name), attribute)
            setattr(model.get_submodule(name), attribute, torch.tanh)

    assert_honoured(kind, assign, when)


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("kind", "name", "method"),
    [
        ("bert", "encoder.layer.0", "feed_forward_chunk"),
        ("gemma", "model.layers.0.input_layernorm", "_norm"),
        ("whisper", "encoder.conv1", "_conv_forward"),
    ],
)
def test_a_method_that_is_patched_on_one_module(kind, name, method, when):
    def patch(*models):
        for model in models:
            module = model.get_submodule(name)
            setattr(module, method, skewed(getattr(module, method)))
        patched.append(model)

    patched = []
    assert_honoured(kind, patch, when)
    assert name in report(patched[0]).left


def test_a_wrapper_of_our_forward_outlives_restore():
    model = accelerate(tiny("llama"))
    model.lm_head.forward = skewed(model.lm_head.forward)
    assert verify(model, batch()).difference < 1e-4
    assert torch.equal(outputs(restore(model)), skew(outputs(tiny("llama"))))


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("name", ["gate_proj", "up_proj", "down_proj", "v_proj"])
@pytest.mark.parametrize("change", ["hook", "LoRA"])
def test_no_product_is_computed_twice(change, name, when):
    def adapt(*models):
        for model in models:
            torch.manual_seed(0)
            if change == "LoRA":
                config = peft.LoraConfig(target_modules=[name], init_lora_weights=False)
                peft.inject_adapter_in_model(config, model).eval()
            for path, module in model.named_modules():
                if change == "hook" and path.endswith(name):
                    module.register_forward_hook(lambda *call: skew(call[-1]))
        adapted.append(model)

    adapted = []
    assert_honoured("llama", adapt, when)
    with StockCalls() as calls:
        outputs(adapted[0])
    adapters = 4 * (change == "LoRA")
    stock_products = sum(event.name == "aten::linear" for event in calls.function_events)
    assert stock_products == (adapters if when == "after" else 0)
    assert calls.ours["linear"] + stock_products == 15 + adapters


def test_a_hook_keeps_the_tensor_that_it_was_given():
    def kept(model):
        seen = []
        for module in model.modules():
            module.register_forward_hook(
                lambda *call: (
                    seen.append((call[-1], copy.deepcopy(call[-1])))
                    if type(call[-1]) is torch.Tensor
                    else None
                )
            )
        outputs(model)
        return seen

    assert all(torch.equal(*pair) for pair in kept(accelerate(tiny("llama"))))


def test_an_attention_block_of_the_user_s_class_gets_the_stock_keywords():
    class Theirs(nn.Module):
        def forward(self, **kwargs):
            return kwargs["hidden_states"], None

    def assign(*models):
        for model in models:
            model.model.layers[0].self_attn = Theirs()

    assert_honoured("llama", assign)


class SkewProducts(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        return result * 0.9 if function is nn.functional.linear else result


@pytest.mark.parametrize("compiles", [False, True])
def test_a_function_mode(compiles):
    stock, model = pair()
    if compiles:
        model = torch.compile(model, backend="eager", fullgraph=True)
    with SkewProducts():
        ours, theirs = model(X), stock(X)
    assert not torch.allclose(theirs, stock(X))
    assert_close(ours, theirs)


def test_a_default_device_is_no_reason_to_stand_back():
    stock, model = pair()
    with torch.device("cpu"):
        assert_ours(model, stock)


def test_a_mask_of_the_user_s_tensor_class():
    class Causal(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function is nn.functional.scaled_dot_product_attention:
                return function(*args, is_causal=True)
            return super().__torch_function__(function, types, args, kwargs)

    mask = torch.ones(3, 1, 7, 7, dtype=torch.bool).as_subclass(Causal)
    theirs, ours = (
        model(batch()["input_ids"], attention_mask=mask).logits
        for model in (tiny("llama"), accelerate(tiny("llama")))
    )
    assert_close(ours, theirs, **CLOSE)
