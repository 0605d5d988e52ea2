"""`skip_padding` changes nothing for real tokens."""

import copy

import pytest
import torch
import transformers
from harness import marks
from harness.models import CLOSE, SIZES, StockCalls, batch, outputs, tiny
from infini.ops.torch import accelerate, report, restore, verify
from torch import nn
from torch.testing import assert_close

pytestmark = marks.WITHOUT_GRADIENTS

MASKS = {
    "right": ["1111111", "1100000", "1000000"],
    "left, with holes": ["0011111", "0101001", "0000001"],
    "an empty row": ["1110000", "0000000", "1111111"],
}


def inputs_with(rows):
    return {**batch(), "attention_mask": torch.tensor([list(map(int, row)) for row in rows])}


def skipping(model):
    return [name for name, one in report(model).replaced.items() if "real tokens" in one.detail]


@pytest.mark.parametrize("mask", MASKS)
def test_real_tokens_are_unchanged_and_padding_is_zero(mask):
    stock, inputs = tiny("bert"), inputs_with(MASKS[mask])
    # Neither a second call nor a copy drops the option.
    model = copy.deepcopy(accelerate(accelerate(tiny("bert"), skip_padding=True)))
    assert skipping(model) == ["encoder.layer.0", "encoder.layer.1"]
    with StockCalls() as calls:
        ours = model(**inputs, output_hidden_states=True)
    assert calls.ours["flash_attn_varlen_func"] == 2
    theirs, real = stock(**inputs, output_hidden_states=True), inputs["attention_mask"].bool()
    assert_close(
        [x[real] for x in ours.hidden_states], [x[real] for x in theirs.hidden_states], **CLOSE
    )
    assert not ours.last_hidden_state[~real].any()
    assert verify(model, inputs_with(MASKS["right"])).difference < 1e-4
    assert torch.equal(restore(model)(**inputs)[0], theirs[0])


def test_by_default_padding_has_the_stock_values():
    assert_close(accelerate(tiny("bert"))(**batch())[0], tiny("bert")(**batch())[0], **CLOSE)


def test_a_causal_mask_is_not_padding():
    stock = tiny("bert", is_decoder=True)
    model = accelerate(copy.deepcopy(stock), skip_padding=True)
    assert_close(outputs(model), outputs(stock), **CLOSE)


def test_attention_that_is_no_longer_ours_gets_a_real_mask(monkeypatch):
    expected, model = outputs(tiny("bert")), accelerate(tiny("bert"), skip_padding=True)
    stock = nn.functional.scaled_dot_product_attention
    monkeypatch.setattr(
        nn.functional, "scaled_dot_product_attention", lambda *a, **k: stock(*a, **k)
    )
    with StockCalls() as calls:
        assert_close(outputs(model), expected, **CLOSE)
    assert "scaled_dot_product_attention" in calls.names


@pytest.mark.parametrize(
    ("kind", "skips"),
    [
        ("roberta", True),
        ("electra", True),
        ("convbert", False),
        ("mpnet", False),
        ("roformer", False),
    ],
)
def test_only_layers_that_ignore_positions_skip(kind, skips):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, **SIZES, intermediate_size=48, embedding_size=32
    )
    stock = transformers.AutoModel.from_config(config).eval()
    model, inputs = (
        accelerate(copy.deepcopy(stock), skip_padding=True),
        inputs_with(MASKS["left, with holes"]),
    )
    assert_close(outputs(model, inputs), outputs(stock, inputs), **CLOSE)
    # Electra spells its attention out before version 5.
    assert bool(skipping(model)) == (skips and stock.config._attn_implementation == "sdpa")
