"""PyTorch's form of attention, on every device."""

import numpy as np
import pytest
import torch
from harness import arrays, attention, programs
from harness.arrays import MODEL_DTYPES, blank, output, random, take_result
from harness.attention import Options, attend, sdpa
from harness.elementwise import only_on_the_cpu
from hypothesis import given, settings
from hypothesis import strategies as st

# On either side of where kernels change how they lay out the rows.
FEW_AND_MANY_QUERIES = pytest.mark.parametrize("length", [2, 40])


def assert_sdpa(out, query, key, value, attn_mask=None, is_causal=False, scale=None):
    out = np.expand_dims(out, 0) if out.ndim == 2 else out
    *batch, heads, length, _ = out.shape
    query = np.broadcast_to(query, (*batch, heads, *query.shape[-2:]))
    key, value = (np.broadcast_to(x, (*batch, *(1, *x.shape)[-3:])) for x in (key, value))
    bias = 0.0 if attn_mask is None else attn_mask.astype(np.float64)
    if attn_mask is not None and attn_mask.dtype.name in ("bool", "uint8"):
        bias = np.where(attn_mask, 0, -np.inf)
    bias = np.broadcast_to(bias, (*batch, heads, length, key.shape[-2]))
    for at in np.ndindex(*batch):
        operands = (x[at].swapaxes(0, 1) for x in (query, key, value))
        expected = attend(*operands, Options(scale, is_causal), None, bias[at], first_position=0)
        expected.check(out[at].swapaxes(0, 1))


def operands(length, keys=70, dtype="float32"):
    query, key, value = (random((2, n, 16), dtype, i) for i, n in enumerate((length, keys, keys)))
    return query, key, value, output(query.shape, dtype)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_the_short_form(scaled_dot_product_attention, dtype):
    *inputs, out = operands(21, dtype=dtype)
    scaled_dot_product_attention(*inputs, out)
    assert_sdpa(take_result(out), *inputs)


@pytest.mark.parametrize(
    "keywords",
    [
        {"is_causal": True},
        {"attn_mask": random((2, 1, 5, 9), "float32") > -1, "scale": 0.5},
        {"attn_mask": random((6, 1, 9), "float32")},
    ],
    ids=["causal", "bool", "float"],
)
def test_agrees_with_pytorch(scaled_dot_product_attention, keywords):
    inputs = [random(shape, "float32") for shape in ((2, 6, 5, 8), (2, 2, 9, 8), (2, 2, 9, 3))]
    out = output((2, 6, 5, 3), "float32")
    sdpa(scaled_dot_product_attention, *inputs, out, enable_gqa=True, **keywords)
    expected = torch.nn.functional.scaled_dot_product_attention(
        *map(torch.tensor, inputs),
        enable_gqa=True,
        **{k: torch.tensor(v) if k == "attn_mask" else v for k, v in keywords.items()},
    )
    arrays.assert_within(take_result(out), expected.numpy(), 2e-6)


@settings(max_examples=settings.default.max_examples // 2)
@given(data=st.data())
def test_any_shapes_masks_and_layouts(scaled_dot_product_attention, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    def broadcasting(shape):
        return tuple(pick(extent, extent, 1) for extent in shape[pick(0, 0, 1) :])

    dtype, place = pick(*MODEL_DTYPES), attention.placer(data.draw)
    length, keys = pick(20, 1, 3, 16, 70, 0), pick(20, 1, 64, 100, 0)
    size, value_size, group = pick(32, 5, 64), pick(32, 9), pick(1, 1, 3)
    leading = pick((2, 2), (), (3,), (2, 3, 2))
    if group > 1:
        shapes = [(*leading, 2 * group), (*broadcasting(leading), 2), (*broadcasting(leading), 2)]
        leading = shapes[0]
    else:
        shapes = [broadcasting(leading) for _ in range(3)]
        leading = np.broadcast_shapes(*shapes)
    matrices = (length, size), (keys, size), (keys, value_size)
    inputs = [random((*shapes[i], *matrices[i]), dtype, i) for i in range(3)]

    mask = None
    if mask_dtype := pick("bool", None, "uint8", dtype, "float32"):
        mask = random(broadcasting((*leading, length, keys)), "float32", 4)
        keeps = mask > pick(-1, 1)
        mask = keeps if mask_dtype in ("bool", "uint8") else np.where(keeps, mask, -np.inf)
        mask = np.array(mask, mask_dtype)
    keywords = {"is_causal": pick(False, True), "scale": pick(None, 0.25)}
    out = place(blank((*leading, length, value_size), dtype))
    arguments = (*map(place, inputs), out)
    extras = {"attn_mask": place(mask), "enable_gqa": group > 1}
    sdpa(scaled_dot_product_attention, *arguments, **extras, **keywords)
    assert_sdpa(take_result(out), *inputs, mask, **keywords)


@FEW_AND_MANY_QUERIES
def test_padding_masks(scaled_dot_product_attention, length):
    """On either side, past whole tiles, and of every key."""
    keys = np.arange(150)
    keeps = np.array([keys < 150, keys < 67, keys < 1, keys >= 131, keys < 0])[:, None, None]
    inputs = [random((5, 2, n, 16), "float32", n + i) for i, n in enumerate((length, 150, 150))]
    for mask in (keeps, np.where(keeps, 0, -np.inf).astype("float32")):
        out = output(inputs[0].shape, "float32")
        sdpa(scaled_dot_product_attention, *inputs, out, attn_mask=mask)
        assert_sdpa(take_result(out), *inputs, mask)


@FEW_AND_MANY_QUERIES
def test_a_row_masked_by_the_lowest_float_is_the_mean(scaled_dot_product_attention, length):
    """As in PyTorch, on which the masks of `transformers` rely."""
    *inputs, out = operands(length)
    mask = np.full((length, 70), np.finfo("float32").min)
    sdpa(scaled_dot_product_attention, *inputs, out, attn_mask=mask)
    mean = np.broadcast_to(inputs[2].mean(1, np.float64, keepdims=True), out.shape)
    arrays.assert_within(take_result(out), mean, 1e-6)


@FEW_AND_MANY_QUERIES
def test_scores_past_float16_stay_finite(scaled_dot_product_attention, length):
    query, key, value, out = operands(length, dtype="float16")
    scaled_dot_product_attention(query * 300, key * 300, value, out)
    assert_sdpa(take_result(out), query * 300, key * 300, value)


@FEW_AND_MANY_QUERIES
def test_nan_reaches_only_the_rows_that_see_it(scaled_dot_product_attention, length):
    query, key, value, out = operands(length, keys=600)
    query[0, 1] = key[1, 300] = blank(16, "float32")
    scaled_dot_product_attention(query, key, value, out)
    expected = np.zeros(out.shape, bool)
    expected[0, 1] = expected[1] = True
    np.testing.assert_array_equal(np.isnan(take_result(out)), expected)


@FEW_AND_MANY_QUERIES
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
@pytest.mark.parametrize("kind", ["padding", "padding and causal", "added"])
def test_padding_that_a_mask_hides_may_hold_anything(
    scaled_dot_product_attention, length, dtype, kind
):
    query, key, value, out = operands(length, keys=300, dtype=dtype)
    is_real = np.ones((2, 1, 300), bool)
    is_real[0, :, :70] = is_real[0, :, 100] = is_real[1, :, 131:] = False
    mask = is_real if kind == "padding" else is_real & np.tri(length, 300, 300 - length, bool)
    mask = np.where(mask, 0, -np.inf).astype(dtype) if kind == "added" else mask
    junk = np.resize([np.nan, np.inf, -np.inf], key.shape).astype(dtype)
    padded = [np.where(is_real.swapaxes(1, 2), x, junk) for x in (key, value)]
    sdpa(scaled_dot_product_attention, query, *padded, out, attn_mask=mask)
    assert_sdpa(take_result(out), query, key, value, mask)


@FEW_AND_MANY_QUERIES
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_padding_under_the_lowest_finite_mask_may_hold_anything(
    scaled_dot_product_attention, length, dtype
):
    """As transformers writes it. The first row is padding itself, so the mask hides all from it."""
    only_on_the_cpu(scaled_dot_product_attention)
    query, key, value, out = operands(length, keys=300, dtype=dtype)
    is_real = np.ones((2, 1, 300), bool)
    is_real[0, :, :200] = is_real[1, :, 131:] = False
    is_seen = is_real & (np.arange(length) > 0)[:, None]
    mask = np.where(is_seen, 0, torch.finfo(getattr(torch, dtype)).min).astype(dtype)
    junk = np.resize([np.nan, np.inf, -np.inf], key.shape).astype(dtype)
    junk[:, ::2] = np.where(np.arange(junk.shape[-1]) == 0, np.inf, 0)
    padded = [np.where(is_real.swapaxes(1, 2), x, junk) for x in (key, value)]
    sdpa(scaled_dot_product_attention, query, *padded, out, attn_mask=mask)
    result = take_result(out)
    assert_sdpa(result[:, 1:], query[:, 1:], key, value, is_real)
    assert np.isfinite(result[:, 0].astype(float)).all()


@FEW_AND_MANY_QUERIES
def test_a_row_masked_with_the_lowest_float_weighs_all_keys_alike(
    scaled_dot_product_attention, length
):
    query, key, value, out = operands(length)
    mask = np.full((1, key.shape[-2]), np.finfo("float32").min, "float32")
    sdpa(scaled_dot_product_attention, query, key, value, out, attn_mask=mask)
    assert_sdpa(take_result(out), query * 0, key, value)


@FEW_AND_MANY_QUERIES
def test_values_past_the_last_causal_query_may_hold_nan(scaled_dot_product_attention, length):
    query, key, value, out = operands(length)
    padded = value.copy()
    padded[:, length:] = np.nan
    sdpa(scaled_dot_product_attention, query, key, padded, out, is_causal=True)
    assert_sdpa(take_result(out), query, key, value, is_causal=True)


@FEW_AND_MANY_QUERIES
@pytest.mark.parametrize("by_mask", [False, True])
def test_a_value_reaches_only_the_queries_that_see_it(
    scaled_dot_product_attention, length, by_mask
):
    only_on_the_cpu(scaled_dot_product_attention)
    rule = {"attn_mask": np.tri(length, 70, dtype=bool)} if by_mask else {"is_causal": True}
    query, key, value, expected = operands(length)
    sdpa(scaled_dot_product_attention, query, key, value, expected, **rule)
    out = output(query.shape, "float32")
    value[1, 1, :3] = expected[1, 1:, :3] = np.nan, np.inf, -np.inf
    sdpa(scaled_dot_product_attention, query, key, value, out, **rule)
    np.testing.assert_array_equal(take_result(out), expected)


@pytest.mark.big
@pytest.mark.needs("cpu")
def test_memory_does_not_grow_with_the_scores():
    """They would take 256 MiB."""
    programs.run_python("""
x = np.ones((8192, 4), "f4")
out = x * 0
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak()
ops.set_num_threads(2)
ops.scaled_dot_product_attention(x, x, x, out)
assert (out == 1).all() and peak() - before < 8 * 1024
""")
