"""An accelerated model follows its weights: nothing is silently stale."""

import copy
import gc
import pickle
import weakref

import pytest
import torch
from harness import marks
from harness.layers import X, assert_ours, mlp, pair
from infini.ops.torch import accelerate, refresh
from torch import nn

pytestmark = marks.WITHOUT_GRADIENTS


def load(model):
    model.load_state_dict({name: value + 1 for name, value in model.state_dict().items()})


def assign(model):
    model.load_state_dict(
        {name: value * 2 for name, value in model.state_dict().items()}, assign=True
    )


def train_with_a_fused_optimizer(model):
    for parameter in model.parameters():
        parameter.grad = torch.ones_like(parameter)
    torch.optim.SGD(model.parameters(), lr=0.1, fused=True).step()


CHANGES = {
    "fused optimizer": train_with_a_fused_optimizer,
    "load_state_dict": load,
    "assign": assign,
    "in place": lambda model: model[0].weight.mul_(2),
    # As PEFT merges an adapter. PyTorch counts neither of these as a write.
    "through data": lambda model: model[0].weight.data.add_(1),
    "through NumPy": lambda model: model[0].weight.detach().numpy().fill(1),
    "transposed": lambda model: setattr(
        model[0], "weight", nn.Parameter(model[0].weight.view(8, 12).T)
    ),
    "through a view": lambda model: model[0].weight[3].zero_(),
    "new parameter": lambda model: setattr(model[3], "weight", nn.Parameter(torch.ones(8, 12))),
    "new data": lambda model: setattr(model[0].weight, "data", torch.ones(12, 8)),
    "there and back": lambda model: model.bfloat16().float(),
    "double": nn.Module.double,
}


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_results_follow_the_weights(change, pack):
    stock, model = pair(pack=pack)
    assert_ours(model, stock)
    for one in (stock, model):
        CHANGES[change](one)
    assert_ours(model, stock, X.to(stock[0].weight.dtype))


def test_refresh_returns_the_model_as_it_was():
    stock, model = pair(pack=True)
    assert refresh(model) is model
    assert_ours(model, stock)


def test_weights_mapped_at_an_odd_offset_are_moved_and_stay_tied():
    stock, model = (nn.Sequential(nn.Linear(8, 8, False), nn.Linear(8, 8, False)) for _ in range(2))
    odd = torch.frombuffer(bytearray(257), dtype=torch.float32, offset=1).view(8, 8).normal_()
    for layer in (*stock, *model):
        layer.weight = nn.Parameter(odd)
    weight = model[0].weight
    assert_ours(accelerate(model), stock)
    assert model[0].weight is weight
    assert weight.data_ptr() == model[1].weight.data_ptr()


def test_results_follow_a_write_to_an_inference_tensor():
    with torch.inference_mode():
        stock, model = pair(pack=True)
        assert_ours(model, stock)
        stock[0].weight.mul_(2), model[0].weight.mul_(2)
        assert_ours(model, stock)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_is_accelerated_and_has_its_own_weights(duplicate):
    stock, model = pair()
    model(X)
    twin = duplicate(model)
    load(model)
    assert_ours(twin, stock)


def test_no_weight_is_copied():
    model = mlp().eval()
    addresses = [weight.data_ptr() for weight in model.parameters()]
    with torch.profiler.profile(profile_memory=True) as profile:
        accelerate(model)(X)
    assert sum(event.self_cpu_memory_usage for event in profile.events()) == 0
    assert [weight.data_ptr() for weight in model.parameters()] == addresses


def test_a_dropped_model_is_freed_at_once():
    _, model = pair()
    model(X)
    weight = weakref.ref(model[0].weight)
    gc.disable()
    try:
        del model
        assert weight() is None
    finally:
        gc.enable()
