"""`accelerate(model, quantization=...)`: the model is then that of the rounded weights."""

import copy
import gc
import io
import pickle
import weakref

import peft
import pytest
import torch
from harness import marks
from harness.models import CLOSE, StockCalls, outputs, tiny
from infini.ops.torch import accelerate, report, restore
from torch import nn
from torch.testing import assert_close

pytestmark = marks.WITHOUT_GRADIENTS

X = torch.randn(3, 256, generator=torch.Generator().manual_seed(0))
# Uniform rounding to that many levels, over about five standard deviations.
ERRORS = {"q8_0": 0.007, "q6_k": 0.025, "q4_k": 0.09, "q4_0": 0.11}
BITS = {"q8_0": 8.5, "q6_k": 6.6, "q4_k": 4.5, "q4_0": 4.5}


def layer():
    torch.manual_seed(0)
    made = nn.Linear(256, 64)
    made.weight.normal_(std=0.1)
    return made


def relative(ours, theirs):
    return (ours - theirs).norm() / theirs.norm()


@pytest.mark.parametrize("activations", ["float", "int8"])
@pytest.mark.parametrize("format", ERRORS)
def test_formats(format, activations):
    stock, model = layer(), layer()
    floats = weakref.ref(model.weight)
    accelerate(accelerate(model, quantization=format, activations=activations))
    gc.collect()
    assert floats() is None
    assert model.weight.key.matrix.pack.nbytes <= 64 * 256 * BITS[format] / 8 + 1024
    assert report(model).replaced[""].detail.startswith(f"linear, {format}")
    rounded = model.state_dict()["weight"]
    assert ERRORS[format] / 2 < relative(rounded, stock.weight) < ERRORS[format]
    error = relative(model(X), X.double() @ rounded.double().T + stock.bias)
    assert (1e-3 < error < 0.007) if activations == "int8" else error < 1e-6
    assert type(restore(model).weight) is nn.Parameter
    assert torch.equal(model.weight, rounded)


@pytest.mark.parametrize("kind", ["bert", "falcon", "gpt2", "llama", "mixtral", "t5"])
def test_families(kind):
    sizes = {"t5": {"d_ff": 64}, "bert": {"intermediate_size": 64}, "gpt2": {}, "falcon": {}}
    stock = tiny(kind, **sizes.get(kind, {"intermediate_size": 64}))
    model = accelerate(copy.deepcopy(stock), quantization="q8_0")
    unrounded = outputs(stock)
    stock.load_state_dict(model.state_dict())
    with StockCalls() as calls:
        result = outputs(model)
    assert not any(event.name.endswith("::values") for event in calls.function_events)
    assert_close(result, outputs(stock), **CLOSE)
    assert 1e-4 < relative(result, unrounded) < 0.2
    assert torch.equal(outputs(restore(model)), outputs(stock))


def test_saving_keeps_tied_weights_tied(tmp_path):
    model = accelerate(tiny("llama"), quantization="q4_k")
    assert model.lm_head.weight is model.model.embed_tokens.weight
    assert report(model).replaced["model.embed_tokens"].detail == "embedding, q4_0"
    assert report(model).replaced["model.layers.0.mlp.down_proj"].detail == "linear"  # K is 48.
    model.save_pretrained(tmp_path)
    loaded = type(model).from_pretrained(tmp_path)
    assert loaded.lm_head.weight is loaded.model.embed_tokens.weight
    assert_close(outputs(loaded), outputs(model), **CLOSE)
    assert restore(model).lm_head.weight is model.model.embed_tokens.weight


def step(model):
    model.requires_grad_()
    with torch.enable_grad():
        model(X).sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()


def add_to_data(model):
    model.weight.data += 1


WRITES = {
    "in place": lambda model: model.weight.mul_(2),
    "through data": lambda model: model.weight.data.add_(1),
    "to data": add_to_data,
    "new data": lambda model: setattr(model.weight, "data", torch.ones(64, 256)),
    "through a view": lambda model: model.weight.T[3:90].zero_(),
    "by index": lambda model: model.weight.__setitem__(torch.tensor([1, 5]), 3),
    "out": lambda model: torch.neg(model.weight, out=model.weight),
    "init": lambda model: nn.init.constant_(model.weight, 2),
    "load_state_dict": lambda model: model.load_state_dict({"weight": X[:1].repeat(64, 1)}, False),
    "new parameter": lambda model: setattr(model, "weight", nn.Parameter(torch.ones(64, 256))),
    "optimizer": step,
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_takes_effect(write):
    stock, model = layer(), accelerate(layer(), quantization="q8_0")
    twin, before = copy.deepcopy(model), model(X)
    WRITES[write](stock), WRITES[write](model)
    assert relative(stock(X), before) > 0.2
    assert relative(model(X), stock(X)) < 0.02
    assert relative(model.state_dict()["weight"], stock.weight) < 0.02
    assert torch.equal(twin(X), before)


def test_an_earlier_data_can_be_put_back():
    model = accelerate(layer(), quantization="q8_0")
    before, old = model(X), model.weight.data
    model.weight.data = torch.zeros(64, 256)
    assert torch.equal(model(X), model.bias.expand(3, -1))
    model.weight.data = old
    assert torch.equal(model(X), before)


@pytest.mark.parametrize("duplicate", [torch.Tensor.float, lambda x: copy.deepcopy(x.data)])
def test_a_write_to_a_copy_is_exact_and_to_a_cast_model_is_rounded(duplicate):
    model = accelerate(layer(), quantization="q4_0", activations="int8").bfloat16()
    before, values = model.weight.clone(), duplicate(model.weight)
    noise = layer().weight.to(values.dtype)
    expected = values.clone() + noise
    assert torch.equal(values.add_(noise), expected)
    assert torch.equal(values.half(), expected.half())
    assert torch.equal(model.weight, before)
    model.weight.add_(noise)
    assert report(model).replaced[""].detail == "linear, q4_0 with int8 activations"


@pytest.mark.parametrize("is_trainable", [False, True])
def test_a_weight_stays_frozen_or_trainable(is_trainable):
    model = layer().requires_grad_(is_trainable)
    for change in (
        lambda model: accelerate(model, quantization="q8_0"),
        lambda model: accelerate(model, quantization="q4_0"),
        restore,
    ):
        with torch.inference_mode():
            change(model)
        assert not model.weight.is_inference()
        for one in (model, pickle.loads(pickle.dumps(model))):
            assert one.weight.requires_grad is is_trainable


def test_writes_in_inference_mode():
    outside = accelerate(layer(), quantization="q8_0")
    with torch.inference_mode():
        for model in (outside, accelerate(layer(), quantization="q8_0")):
            model.weight.reshape(-1).contiguous()[:].zero_()
            assert torch.equal(model(X), model.bias.expand(3, -1))


def use_as_plain_data(weight):
    (plain := layer().weight).data = weight
    plain.add_(1)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda model: model.state_dict()["weight"].zero_(), "Inplace update"),
        (lambda model: model.weight.numpy(), "tensor subclasses"),
        (lambda model: model.weight.__dlpack__(), "no floats in memory"),
        (lambda model: model.weight.data.apply_(abs), "no floats in memory"),
        (lambda model: use_as_plain_data(model.weight.data), "no floats in memory"),
        (lambda model: use_as_plain_data(model.weight), "no floats in memory"),
        (lambda model: model.weight.t_(), "restore it first"),
        (lambda model: model.weight.fill_(torch.nan), "PackedWeight"),
    ],
)
def test_a_write_that_cannot_take_effect_fails(write, words):
    model = accelerate(layer(), quantization="q8_0")
    before = model(X)
    with pytest.raises((RuntimeError, TypeError, ValueError), match=words):
        write(model)
    assert torch.equal(model(X), before)


def test_merging_an_adapter():
    config = peft.LoraConfig(target_modules=["q_proj"], init_lora_weights=False)
    model = accelerate(tiny("llama"), quantization="q8_0")
    before = outputs(model)
    adapted = peft.get_peft_model(model, config).eval()
    expected, merged = outputs(adapted), outputs(adapted.merge_and_unload())
    assert relative(merged, expected) < relative(before, expected) / 5


def saved_and_loaded(model):
    torch.save(model.state_dict(), file := io.BytesIO())
    (other := nn.Linear(256, 64)).load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    return other(X)


def under_autocast(model):
    with torch.autocast("cpu"):
        return model(X).float()


def with_gradients(model):
    with torch.enable_grad():
        return torch.autograd.grad(model(x := X.clone().requires_grad_()).square().sum(), x)[0]


USES = {
    "autocast": under_autocast,
    "bfloat16": lambda model: model.bfloat16()(X.bfloat16()).float(),
    "compile": lambda model: torch.compile(model, backend="aot_eager", fullgraph=True)(X),
    "double": lambda model: model.double()(X.double()),
    "gradients": with_gradients,
    "pickle": lambda model: pickle.loads(pickle.dumps(model))(X),
    "share_memory": lambda model: model.share_memory()(X),
    "the weight itself": lambda model: nn.functional.linear(X, model.weight) @ model.weight,
    "torch.save": saved_and_loaded,
}


@pytest.mark.parametrize("use", USES)
def test_other_uses(use):
    assert relative(USES[use](accelerate(layer(), quantization="q8_0")), USES[use](layer())) < 0.02


def test_a_change_of_dtype_keeps_the_packs_and_the_ties():
    model = accelerate(tiny("llama"), quantization="q8_0").bfloat16()
    assert model.lm_head.weight is model.model.embed_tokens.weight
    assert report(model).replaced["lm_head"].detail == "linear, q8_0"
    assert outputs(model).dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"quantization": "int3"}, "int3"),
        ({"quantization": "q8_0", "activations": "int4"}, "int4"),
        ({"activations": "int8"}, "needs a quantization"),
    ],
)
def test_bad_options_change_nothing(options, words):
    model = layer()
    with pytest.raises(ValueError, match=words):
        accelerate(model, **options)
    assert type(model) is nn.Linear


def test_weights_off_the_cpu_are_refused():
    with pytest.raises(ValueError, match="weight is on meta; quantization needs"):
        accelerate(layer().to("meta"), quantization="q8_0")
