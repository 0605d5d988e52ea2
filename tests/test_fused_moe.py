"""Mixtures of experts, over tensors and over packs of every kind."""

import numpy as np
import pytest
from harness import arrays, quantised, references
from harness.arrays import bits, output, place, random, take_result
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops

pytestmark = [pytest.mark.needs("cpu"), pytest.mark.needs("native")]

DTYPES = ["float32", *arrays.HALVES]
ACTIVATIONS = {
    "silu": lambda x: x / (1 + np.exp(-x)),
    "relu": lambda x: x.clip(0),
    "gelu": lambda x: references.gelu(x, "none"),
    "gelu_tanh": lambda x: references.gelu(x, "tanh"),
}


def expected(x, gate_up, down, weights, ids, activation="silu"):
    out = np.zeros(x.shape)
    for expert in set(ids[ids >= 0].tolist()):
        tokens, slots = np.nonzero(ids == expert)
        gate, up = np.split(x[tokens].astype(float) @ gate_up[expert].astype(float).T, 2, -1)
        results = (ACTIVATIONS[activation](gate) * up) @ down[expert].astype(float).T
        np.add.at(out, tokens, results * weights[tokens, slots, None].astype(float))
    return out


def assert_close(out, values, relative=1e-5):
    summing = relative * np.abs(values).max(initial=0)
    arrays.assert_within(out, values, summing + arrays.rounding_error(values, out.dtype) * 1.01)


def experts(count, width, inner, dtype="float32"):
    gate_up = random((count, 2 * inner, width), "float32", 1) / np.float32(max(width, 1) ** 0.5)
    down = random((count, width, inner), "float32", 2) / np.float32(max(inner, 1) ** 0.5)
    return gate_up.astype(dtype), down.astype(dtype)


def routes(tokens, slots, count, seed=0):
    """With ids of -1, and the same expert twice for a token."""
    ids = np.random.default_rng(seed).integers(-1, count, (tokens, slots), np.int32)
    return random((tokens, slots), "float32", 3), ids


def run(x, gate_up, down, weights, ids):
    out = output(x.shape, "float32")
    ops.fused_moe(x, gate_up, down, weights, ids, "silu", out)
    return take_result(out)


@settings(max_examples=80)
@given(data=st.data())
def test_any_shape_layout_and_dtype(fused_moe, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    def placed(array):
        return place(array, data.draw(arrays.layouts(array.ndim)))

    tokens, slots, count = one_of(1, 3, 50, 300, 0), one_of(1, 2, 4, 0), one_of(1, 3, 17)
    width, inner = one_of(1, 19, 64, 200), one_of(1, 33, 96, 0)
    x, activation = random((tokens, width), one_of(*DTYPES)), one_of(*ACTIVATIONS)
    matrices = experts(count, width, inner, one_of(*DTYPES))
    weights, ids = routes(tokens, slots, count)
    weights, ids = weights.astype(one_of(*DTYPES)), ids.astype(one_of("int32", "int64"))
    given = [ops.PackedWeight(m, True) if one_of(False, True) else placed(m) for m in matrices]
    out = output(x.shape, one_of(*DTYPES), data.draw(arrays.layouts(2)))
    fused_moe(placed(x), *given, placed(weights), placed(ids), activation, out)
    assert_close(take_result(out), expected(x, *matrices, weights, ids, activation))


def stacks(kind, count, n, k, mode="float"):
    """A pack and its values."""
    if kind in quantised.GGUF_SCALES:
        data, values = quantised.gguf_blocks(kind, count * n, k)
        pack = ops.PackedWeight.from_gguf(data.reshape(count, n, -1), kind, mode)
        return pack, values.reshape(count, n, k)
    codes, scales = random((count, n, k), "uint8") >> 4, random((count, n, 2), "float16") / 100
    if kind == "fp8":
        pack = ops.PackedWeight.from_fp8(codes << 3, scales)
        return pack, quantised.fp8_values(codes << 3) * scales.repeat(128, -1)
    if kind == "act-order":
        index = np.random.default_rng(0).permuted(np.tile(np.arange(k) % 2, (count, 1)), axis=1)
        zeros = codes[..., :2]
        values = map(quantised.group_values, codes, scales, zeros, [4] * count, index)
        return ops.PackedWeight.from_groups(codes, scales, zeros, 4, index, mode), np.array(
            [*values]
        )
    weight = random((count, n, k), "bfloat16") / 16
    return ops.PackedWeight(weight.astype("bfloat16"), True), weight.astype("bfloat16")


@pytest.mark.parametrize("kind", [*quantised.GGUF_SCALES, "act-order", "fp8"])
def test_packs_of_any_format(kind):
    x, (weights, ids) = random((9, 256), "float32") / 50, routes(9, 2, 3)
    for mode, relative in [("float", 1e-5), ("int8", 3e-2)]:
        packs, values = zip(*(stacks(kind, 3, n, 256, mode) for n in (512, 256)), strict=True)
        with np.errstate(over="ignore"):
            assert_close(run(x, *packs, weights, ids), expected(x, *values, weights, ids), relative)


def test_quantising_a_stack_quantises_each_matrix():
    stack = random((3, 8, 64), "float32")
    alone = [quantised.unpacked(ops.PackedWeight(matrix, True, "q4_0")) for matrix in stack]
    arrays.assert_equal(quantised.unpacked(ops.PackedWeight(stack, True, "q4_0")), np.array(alone))


@pytest.mark.parametrize(("kind", "mode"), [("q4_k", "int8"), ("q8_0", "float"), ("bf16", None)])
def test_a_token_has_the_same_bits_in_any_company(isa, kind, mode):
    packs = [stacks(kind, 9, n, 256, mode)[0] for n in (512, 256)]
    x, (weights, ids) = random((230, 256), "float32"), routes(230, 2, 9)
    ids[:, 0] = 4

    def last(count, threads):
        ops.set_num_threads(threads)
        return bits(run(x[-count:], *packs, weights[-count:], ids[-count:]))

    together = last(230, 1)
    for count, threads in [(1, 1), (1, 2), (5, 2), (40, 3), (230, 2)]:
        np.testing.assert_array_equal(last(count, threads), together[-count:])


def test_an_expert_that_nobody_chose_is_not_read_and_out_may_be_x():
    (gate_up, down), x = experts(3, 40, 24), random((6, 40), "float32")
    weights, ids = np.ones((6, 2), "float32"), np.tile([2, -1], (6, 1))
    gate_up[:2], down[:2], weights[:, 1] = np.nan, np.nan, np.nan
    values = expected(x, gate_up, down, weights, ids)
    ops.fused_moe(x, gate_up, down, weights, ids.astype("uint32"), out=x)
    assert_close(x, values)


def test_more_tokens_than_one_pass_takes():
    matrices, x = experts(4, 2048, 2), random((600, 2048), "float32")
    weights, ids = routes(600, 16, 4)
    assert_close(run(x, *matrices, weights, ids), expected(x, *matrices, weights, ids))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"topk_ids": np.full((5, 2), 3)}, ValueError, "topk_ids holds 3"),
        ({"topk_ids": np.full((5, 2), -2)}, ValueError, "topk_ids holds -2"),
        ({"topk_ids": np.zeros((5, 3), int)}, ValueError, "topk_ids is"),
        ({"gate_up": np.ones((3, 6, 8), "float32")}, ValueError, "gate_up is"),
        ({"down": np.ones((2, 8, 4), "float32")}, ValueError, "down is"),
        ({"down": ops.PackedWeight}, ValueError, "down was packed without trans_b"),
        ({"x": np.ones((5, 8))}, TypeError, "x is float64"),
        ({"activation": "tanh"}, ValueError, "activation is 'tanh'"),
    ],
)
def test_refusals(change, error, message):
    names = ["x", "gate_up", "down", "topk_weights", "topk_ids"]
    values = [random((5, 8), "float32"), *experts(3, 8, 4), *routes(5, 2, 3)]
    arguments, out = dict(zip(names, values, strict=True)), output((5, 8), "float32")
    for name, value in change.items():
        arguments[name] = value(arguments[name]) if callable(value) else value
    with pytest.raises(error, match=f"fused_moe: {message}"):
        ops.fused_moe(**arguments, out=out)
    arrays.assert_equal(take_result(out), np.nan)


def test_scratch_whose_size_overflows_is_refused():
    x, ids, out = (
        random((128, 1), "float32"),
        np.zeros((128, 1), "int32"),
        output((128, 1), "float32"),
    )
    gate_up, down = (np.broadcast_to(x[0], shape) for shape in [(1, 2**58, 1), (1, 1, 2**57)])
    with pytest.raises(MemoryError, match="fused_moe"):
        ops.fused_moe(x, gate_up, down, x, ids, out)
    arrays.assert_equal(take_result(out), np.nan)
