"""The options `dtype`, `quantization` and `activations`, on a folder of floats."""

import pytest
from harness import marks
from harness.language_models import (
    TOKENS,
    assert_not_loaded,
    assert_same_logits,
    exact_logits,
    random_model,
    relative_error,
    stock_model,
)
from infini.ops.llm import LLM

pytestmark = marks.LANGUAGE_MODEL


@pytest.fixture
def folder(tmp_path):
    random_model().save_pretrained(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("dtype", "bound"), [("bfloat16", 0.05), ("float16", 0.006)])
def test_half_precision(folder, dtype, bound):
    found = LLM(folder, dtype).logits(TOKENS)
    assert bound / 100 < relative_error(found, exact_logits(stock_model(folder))) < bound


@pytest.mark.parametrize(
    ("quantization", "formats"),
    [
        ("q8_0", ["q8_0", "q8_0", "q8_0"]),
        ("q4_0", ["q4_0", "q4_0", "q6_k"]),
        ("q4_k", ["q4_k", "q8_0", "q6_k"]),
        ("q6_k", ["q6_k", "q8_0", "q6_k"]),
    ],
)
def test_quantising_while_loading(tmp_path, quantization, formats):
    import torch

    sizes = {"hidden_size": 256, "num_attention_heads": 4, "intermediate_size": 96}
    stock = random_model(spread=0.05, tie_word_embeddings=True, num_hidden_layers=1, **sizes)
    stock.save_pretrained(tmp_path)
    llm = LLM(tmp_path, quantization=quantization, activations="float")
    *_, mlp_in, mlp_out, head = packs = list(llm.model.matrices())
    assert [pack.format for pack in (mlp_in, mlp_out, head)] == formats

    attention, mlp = stock.model.layers[0].self_attn, stock.model.layers[0].mlp
    groups = [attention.q_proj, attention.k_proj, attention.v_proj], [attention.o_proj]
    groups += [mlp.gate_proj, mlp.up_proj], [mlp.down_proj], [stock.lm_head]
    for pack, linears in zip(packs, groups, strict=True):
        pack.unpack(rounded := torch.empty(pack.shape))
        parts = rounded.split([linear.out_features for linear in linears])
        for linear, part in zip(linears, parts, strict=True):
            assert relative_error(part, linear.weight.data) < 0.1
            linear.weight.data = part
    expected = exact_logits(stock)
    assert_same_logits(llm.logits(TOKENS), expected)
    in_int8 = LLM(tmp_path, quantization=quantization).logits(TOKENS)
    assert 1e-3 < relative_error(in_int8, expected) < 0.03


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"dtype": "int8"}, "bfloat16"),
        ({"quantization": "q3_k"}, "q8_0"),
        ({"activations": "fp8"}, "int8"),
        ({"activations": "int8"}, "not quantised"),
        ({"quantization": "q8_0", "dtype": "float16"}, "float32"),
    ],
    ids=str,
)
def test_options_that_cannot_be_followed(folder, options, word):
    assert_not_loaded(folder, word, **options)


def test_sixteen_bit_weights_stay_so_under_float32_activations(folder):
    stock_model(folder).bfloat16().save_pretrained(folder)
    assert_same_logits(LLM(folder).logits(TOKENS), exact_logits(stock_model(folder)))
    assert {matrix.dtype for matrix in LLM(folder).model.matrices()} == {"bfloat16"}
