"""`accelerate` on PyTorch's own modules: what it replaces, and that nothing is lost."""

import pytest
import torch
import torch._inductor.config
from harness import marks
from harness.layers import X, assert_ours, mlp, pair
from harness.models import StockCalls
from infini.ops.torch import accelerate, report, restore
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode
from transformers.activations import ACT2CLS, ACT2FN
from transformers.models.convnext.modeling_convnext import ConvNextLayerNorm

pytestmark = marks.WITHOUT_GRADIENTS


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "make",
    [
        mlp,
        lambda: nn.Linear(8, 3, bias=False),
        lambda: nn.Sequential(nn.Linear(8, 3), nn.GELU("tanh"), nn.Linear(3, 4), nn.ReLU(True)),
        lambda: nn.Sequential(nn.LayerNorm(8, eps=0.1), nn.Linear(8, 3), nn.SiLU()),
        lambda: nn.LayerNorm(8, elementwise_affine=False),
        lambda: nn.RMSNorm(8),
        lambda: nn.RMSNorm(8, eps=0.1),
        lambda: nn.GELU("tanh"),
        nn.GELU,
        nn.ReLU,
    ],
)
def test_layers(make, dtype):
    stock, model = pair(make().to(dtype))
    for x in (X, X.transpose(0, 1), X[0, 0], X[:0]):
        assert_ours(model, stock, x.to(dtype))
        assert model(x.to(dtype)).is_contiguous() == stock(x.to(dtype)).is_contiguous()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stride": 2, "padding": 1, "bias": False},
        {"padding": "same", "dilation": 2},
        {"padding": "valid", "groups": 4},
    ],
    ids=str,
)
@pytest.mark.parametrize("cls", [nn.Conv1d, nn.Conv2d, nn.Conv3d])
def test_convolutions(cls, options):
    stock, model = pair(cls(4, 8, 3, **options).double())
    x = torch.randn(2, 4, *(7, 6, 5)[: len(stock.stride)]).double()
    with StockCalls() as calls:
        result = model(x)
    assert calls.ours == {cls.__name__.lower(): 1}
    assert_close(result, stock(x))


def test_convolutions_that_stay_pytorch_s():
    stock, model = pair(nn.Conv2d(4, 8, 2, stride=2))
    x = torch.randn(2, 4, 5, 5)
    assert report(model).replaced[""].detail == "conv2d"
    assert "PyTorch is faster" in report(accelerate(nn.Conv2d(4, 8, 3))).left[""].detail
    for other in (x[0], x.contiguous(memory_format=torch.channels_last)):
        assert_close(model(other), stock(other), check_stride=True)
    with pytest.raises(RuntimeError, match="to have 4 channels"):
        model(x[:, :3].clone())
    stock, model = pair(nn.Conv2d(4, 8, 3, padding=1, padding_mode="reflect"))
    assert torch.equal(model(x), stock(x))
    assert report(model).left[""].detail == "it pads with other than zeros"


def test_an_activation_in_place():
    x = X.clone()
    assert accelerate(nn.SiLU(inplace=True))(x) is x
    assert_close(x, nn.functional.silu(X))


def test_it_changes_the_model_in_place_and_can_be_undone():
    model = mlp()
    before, text = dict(model.named_parameters()), repr(model)
    assert accelerate(accelerate(model)) is model
    assert repr(model) == text
    assert all(parameter is before[name] for name, parameter in model.named_parameters())
    assert list(model.state_dict()) == list(before)
    assert [type(one) for one in restore(model).modules()] == [type(one) for one in mlp().modules()]
    with pytest.raises(TypeError, match=r"got dict; expected a torch\.nn\.Module"):
        accelerate(before)


def test_gradients():
    stock, model = pair()
    with torch.enable_grad():
        for one in (stock, model):
            one(X).sum().backward()
    assert torch.equal(model[0].weight.grad, stock[0].weight.grad)


def under_autocast(model):
    with torch.autocast("cpu"):
        return model(X)


def flops(model):
    with FlopCounterMode(display=False) as counter:
        model(X)
    return counter.get_total_flops()


def in_training(model):
    torch.manual_seed(0)
    return model.train()(X)


USES = {
    "autocast": under_autocast,
    "dispatch mode": flops,
    "dropout": in_training,
    "vmap": lambda model: torch.vmap(model)(X),
    "forward AD": lambda model: torch.func.jvp(model, (X,), (X,)),
    "fx": lambda model: torch.fx.symbolic_trace(model)(X),
    "export": lambda model: torch.export.export(model, (X,)).module()(X + 1),
    "keyword": lambda model: model[0](input=X),
    "functional_call": lambda model: torch.func.functional_call(
        model, {"0.bias": torch.ones(12)}, X
    ),
    "lazy negation": lambda model: model(torch._neg_view(X)),
    "sparse": lambda model: model[0](X[0].to_sparse()),
    "nested": lambda model: model(torch.nested.nested_tensor([X[0], X[1, :2]])).unbind(),
    "complex": lambda model: model[0].to(torch.cfloat)(X.cfloat()),
    "meta": lambda model: model.to("meta")(X.to("meta")).shape,
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::FutureWarning", "ignore::DeprecationWarning"
)
def test_the_stock_path_runs_where_ours_cannot(use):
    stock, model = pair()
    assert_close(USES[use](model), USES[use](stock))


@pytest.mark.parametrize("x", [X[..., :7], X.double()])
def test_errors_are_pytorch_s(x):
    with pytest.raises(RuntimeError, match="mat1 and mat2"):
        pair()[1](x)


class OwnAttention(nn.Module):
    def forward(self, x):
        q = x.unflatten(2, (2, 4)).transpose(1, 2).contiguous()
        return nn.functional.scaled_dot_product_attention(q, q * 2, q + 1, is_causal=True).view(-1)


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Tagged(torch.Tensor):
    pass


def swap_in_a_subclass(model):
    model[0].__class__ = Doubled


def tag(model):
    model[0].weight = nn.Parameter(model[0].weight.data.as_subclass(Tagged))


MEDDLINGS = {
    "its forward is user code, which is never bypassed": swap_in_a_subclass,
    "its forward has been replaced": lambda model: setattr(
        model[0], "forward", lambda x: x.repeat(1, 1, 2)[..., :12]
    ),
    "its weight is not a plain floating-point tensor": tag,
}


@pytest.mark.parametrize("reason", MEDDLINGS)
def test_what_is_not_recognised_exactly_is_left(reason):
    model = mlp().eval()
    MEDDLINGS[reason](model)
    expected = model(X)
    assert_close(accelerate(model)(X), expected)
    assert report(model).left["0"].detail == reason
    assert set(report(model).replaced) == {"1", "3"}


@pytest.mark.parametrize(
    "meddle",
    [
        *MEDDLINGS.values(),
        lambda model: model[0].register_forward_hook(lambda *call: call[-1] + 1),
        lambda model: setattr(model[1], "approximate", "tanh"),
        lambda model: model[1].register_forward_pre_hook(lambda _, inputs: inputs[0] * 2),
        lambda model: model[2].register_forward_hook(lambda *call: call[-1] + 1),
        lambda model: model.insert(1, nn.Tanh()),
        lambda model: prune.l1_unstructured(model[0], "weight", 0.5),
        lambda model: prune.l1_unstructured(model[0], "bias", 0.5),
        lambda model: parametrizations.weight_norm(model[0]).parametrizations.weight.original0.mul_(
            2
        ),
    ],
)
def test_a_later_change_is_honoured(meddle):
    stock, model = pair()
    meddle(stock), meddle(model)
    assert_close(model(X), stock(X))


def test_a_hook_on_all_modules_sees_them_all():
    seen, (_, model) = [], pair()
    with nn.modules.module.register_module_forward_hook(lambda module, *_: seen.append(module)):
        model(X)
    assert seen == [*model, model]


@pytest.mark.parametrize("name", ACT2CLS)
def test_every_activation_of_transformers(name):
    """Several differ from one of ours only in a clamp or a constant."""
    stock, model = pair(ACT2FN[name])
    x = torch.cat([X.flatten() * scale for scale in (0.1, 1, 30)])
    assert_close(model(x), stock(x))
    known = name.startswith("gelu") and name != "gelu_10"
    assert bool(report(model).replaced) == (
        known or name in ("quick_gelu", "relu", "silu", "swish")
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LayerNorm((5, 8)),
        lambda: nn.GroupNorm(1, 5),
        lambda: nn.LeakyReLU(1e-3),
        lambda: ConvNextLayerNorm(5, data_format="channels_first"),
        lambda: nn.PReLU(5),
    ],
)
def test_a_layer_that_only_resembles_one_of_ours_is_left(make):
    assert not report(accelerate(make())).replaced


def test_probes_leave_the_random_state_alone():
    model = nn.Sequential(nn.LayerNorm(8), nn.RReLU(), nn.GELU(), nn.Dropout())
    state = torch.get_rng_state()
    accelerate(model)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_block_of_the_user_s_own_gets_our_attention():
    stock, model = pair(OwnAttention())
    assert_ours(model, stock)


# With nothing to generate, and no search for instruction sets, it never starts a C++ compiler.
@torch._inductor.config.patch({"cpp.vec_isa_ok": True})
def test_inductor():
    stock, model = pair(nn.Sequential(nn.Linear(8, 12), nn.Linear(12, 8)))

    def step(x):
        y = model(x)
        torch.ops.infini.relu(y, out=y)
        return y

    compiled = torch.compile(step, fullgraph=True)
    compiled(X)
    with torch.profiler.profile() as profile:
        assert_close(compiled(X), stock(X).relu())
    assert [event.name for event in profile.events()].count("infini::linear") == 2
