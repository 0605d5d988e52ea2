"""`report`, `verify` and the profiler tell what really runs."""

import copy

import pytest
import torch
from harness import marks, models
from harness.layers import X, mlp
from harness.models import StockCalls, batch, outputs, tiny
from infini import ops
from infini.ops.torch import accelerate, report, verify
from torch import nn

pytestmark = marks.WITHOUT_GRADIENTS


def test_the_text():
    model = nn.Sequential(mlp(), nn.ModuleList([nn.LayerNorm((5, 8)), nn.Tanh()])).eval()
    assert str(report(accelerate(model))).splitlines() == [
        "Replaced:",
        "    1 Sequential: fused",
        "    2 Linear: linear",
        "    1 GELU: gelu",
        "Left, because:",
        "    1 Sequential: it does more than we can fuse",
        "    1 Dropout: we have no kernel for it",
        "    1 ModuleList: it only holds its parts",
        "    1 LayerNorm: we have no kernel for it",
        "    1 Tanh: we have no kernel for it",
    ]


@pytest.mark.parametrize("kind", models.CONFIGS)
def test_every_module_is_listed_and_the_claims_match_the_calls(kind):
    model = accelerate(tiny(kind))
    with StockCalls() as calls:
        outputs(model)
    told = report(model)
    assert sorted([*told.replaced, *told.left]) == sorted(dict(model.named_modules()))
    details = [entry.detail for entry in told.replaced.values()]
    for operator in (
        "fused_moe",
        "gemm",
        "layer_norm",
        "linear",
        "rms_norm",
        "rotary_embedding",
        "scaled_dot_product_attention",
    ):
        claims = sum(operator in detail for detail in details)
        # Before version 5 an expert is a module, and one that no token chose is not called.
        assert calls.ours[operator] == claims or (
            operator == "linear"
            and "num_experts_per_tok" in models.CONFIGS[kind]
            and models.VERSION < (5, 0)
        )


def hook_the_experts(model):
    for layer in model.model.layers:
        layer.mlp.experts.act_fn.register_forward_hook(lambda *_: None)


def to_float64(model):
    model.double().set_experts_implementation("eager")


@pytest.mark.parametrize(
    ("kind", "change", "kernel"),
    [
        ("bert", nn.Module.train, "scaled_dot_product_attention"),
        ("gpt2", nn.Module.train, "scaled_dot_product_attention"),
        ("llama", nn.Module.double, "scaled_dot_product_attention"),
        *[("mixtral", change, "fused_moe") for change in (hook_the_experts, to_float64)]
        * (models.VERSION >= (5, 0)),
    ],
)
def test_a_kernel_that_cannot_run_is_neither_claimed_nor_counted(kind, change, kernel):
    change(model := accelerate(tiny(kind)))
    with StockCalls() as calls:
        outputs(model)
    assert kernel not in calls.ours
    assert not any(kernel in entry.detail for entry in report(model).replaced.values())


def test_layers_that_pytorch_runs_whole_are_not_claimed():
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    model = accelerate(nn.TransformerEncoder(layer, 2, nn.LayerNorm(8)).eval())
    assert list(report(model).replaced) == ["norm"]
    assert "not called" in report(model).left["layers.0.linear1"].detail
    assert verify(model, X).calls == {"layer_norm": 1}


def test_the_same_layers_are_claimed_where_pytorch_calls_their_parts():
    model = accelerate(nn.TransformerEncoderLayer(8, 2, 16).eval())
    assert list(report(model).replaced) == ["linear1", "linear2", "norm1", "norm2"]
    assert "not called" in report(model).left["self_attn.out_proj"].detail
    assert verify(model, X).calls == {"layer_norm": 2, "linear": 2}


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.linear = nn.Conv1d(5, 5, 1), nn.LayerNorm(8), nn.Linear(8, 8)

    def forward(self, x):
        x = nn.functional.conv1d(x, self.conv.weight, self.conv.bias, self.conv.stride)
        x = nn.functional.layer_norm(x, self.norm.normalized_shape, self.norm.weight)
        return self.linear(x.view(-1, self.linear.in_features).to(self.linear.weight.dtype))


def test_a_child_whose_weight_and_settings_are_only_read_is_not_claimed():
    model = accelerate(Functional())
    assert list(report(model).replaced) == ["linear"]
    assert all("not called" in report(model).left[name].detail for name in ("conv", "norm"))
    assert verify(model, X).calls == {"linear": 1}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda norm: norm.to("meta"), "we have no kernel for torch.float32 on meta"),
        (lambda norm: setattr(norm, "eps", 0.5), "its settings have changed"),
    ],
)
def test_it_tells_how_things_stand_now(change, reason):
    norm = nn.LayerNorm(8)
    assert report(norm).left[""].detail == "it has not been accelerated"
    change(accelerate(norm))
    assert report(norm).left[""].detail == reason


@pytest.mark.parametrize("before", [None, {}, {"quantization": "q8_0"}], ids=str)
def test_verify_leaves_the_model_as_it_was(before, capsys):
    model = tiny("llama") if before is None else accelerate(tiny("llama"), **before)
    expected, told, weights = outputs(model), report(model), list(model.parameters())
    outcome = verify(model, batch())
    assert 0 < outcome.difference < 1e-4 < outcome.magnitude
    assert outcome.calls["linear"] == 15
    assert (
        f"Calls that reached our kernels: {sum(outcome.calls.values())} (15 linear, "
        in capsys.readouterr().out
    )
    assert torch.equal(outputs(model), expected)
    assert report(model) == told
    assert all(a is b for a, b in zip(model.parameters(), weights, strict=True))


def test_verify_measures_the_error_of_a_format_before_it_is_chosen():
    model, x = nn.Linear(64, 32), torch.randn(3, 64)
    rounded = accelerate(copy.deepcopy(model), quantization="q4_0")
    expected = (rounded(x) - model(x)).abs().max()
    assert verify(model, (x,), quantization="q4_0").difference == pytest.approx(expected)
    assert type(model) is nn.Linear
    assert type(model.weight) is nn.Parameter


def test_verify_in_training_mode():
    model, x = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8), nn.Dropout()), torch.randn(64, 8)
    state, generator = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    assert verify(model, x).difference < 1e-4
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), generator)


def test_verify_does_not_hide_a_nan(monkeypatch):
    monkeypatch.setattr(ops, "relu", lambda x, out: out.fill_(torch.nan))
    assert verify(nn.ReLU(), X).difference == torch.inf


def test_the_profiler_shows_each_call_and_survives_a_refusal():
    with torch.profiler.profile() as profile:
        ops.relu(X, torch.empty_like(X))
        with pytest.raises(ValueError, match="relu"):
            ops.relu(X, torch.empty(3))
        ops.silu(X, torch.empty_like(X))
    events = [event for event in profile.events() if event.name.startswith("infini")]
    assert [event.name for event in events] == [
        "infini.ops.relu",
        "infini.ops.relu",
        "infini.ops.silu",
    ]
    assert all(event.cpu_parent is None for event in events)
