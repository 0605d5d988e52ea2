"""Mixtures of experts, over tensors and over packs of every kind."""

import numpy as np
import pytest
from harness import arrays, packs, quantised, runners
from harness.activations import ACTIVATIONS
from harness.arrays import MODEL_DTYPES, bits, output, place, random, take_result
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops

pytest_generate_tests, on = packs.pytest_generate_tests, packs.on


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


def run(on, x, gate_up, down, weights, ids):
    out = output(x.shape, "float32")
    on.call(ops.fused_moe, x, gate_up, down, weights, ids, "silu", out)
    return take_result(out)


@settings(max_examples=80)
@given(data=st.data())
def test_any_shape_layout_and_dtype(fused_moe, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    def placed(array):
        return place(array, data.draw(arrays.layouts(array.ndim)))

    def packed(stack):
        is_readable = fused_moe.provider == "native" or not on.is_cpu
        return on.pack(stack, True) if one_of(False, is_readable) else placed(stack)

    on = packs.Target(fused_moe.device)
    tokens, slots = one_of(1, 3, *on.sized([50, 300], [13]), 0), one_of(1, 2, 4, 0)
    count = one_of(1, 3, 17)
    width, inner = one_of(1, 19, *on.sized([64, 200], [36])), one_of(1, 33, on.sized(96, 8), 0)
    x, activation = random((tokens, width), one_of(*MODEL_DTYPES)), one_of(*ACTIVATIONS)
    matrices = experts(count, width, inner, one_of(*MODEL_DTYPES))
    weights, ids = routes(tokens, slots, count)
    weights, ids = weights.astype(one_of(*MODEL_DTYPES)), ids.astype(one_of("int32", "int64"))
    given = [packed(stack) for stack in matrices]
    out = output(x.shape, one_of(*MODEL_DTYPES), data.draw(arrays.layouts(2)))
    fused_moe(placed(x), *given, placed(weights), placed(ids), activation, out)
    assert_close(take_result(out), expected(x, *matrices, weights, ids, activation))


def stacks(on, kind, count, n, k, mode="float"):
    """A pack and its values."""
    if kind in quantised.GGUF_SCALES:
        data, values = quantised.gguf_blocks(kind, count * n, k)
        pack = on.from_gguf(data.reshape(count, n, -1), kind, mode)
        return pack, values.reshape(count, n, k)
    codes, scales = random((count, n, k), "uint8") >> 4, random((count, n, 2), "float16") / 100
    if kind == "fp8":
        pack = on.from_fp8(codes << 3, scales)
        return pack, quantised.fp8_values(codes << 3) * scales.repeat(128, -1)
    if kind == "act-order":
        index = np.random.default_rng(0).permuted(np.tile(np.arange(k) % 2, (count, 1)), axis=1)
        zeros = codes[..., :2]
        values = map(quantised.group_values, codes, scales, zeros, [4] * count, index)
        return on.from_groups(codes, scales, zeros, 4, index, mode), np.array([*values])
    weight = random((count, n, k), "bfloat16") / 16
    return on.pack(weight.astype("bfloat16"), True), weight.astype("bfloat16")


@pytest.mark.parametrize("kind", [*quantised.GGUF_SCALES, "act-order", "fp8"])
def test_packs_of_any_format(on, kind):
    tokens = on.sized(9, 2)
    x, (weights, ids) = random((tokens, 256), "float32") / 50, routes(tokens, 2, 3)
    for mode, relative in [("float", 1e-5), ("int8", 3e-2)]:
        given, values = zip(*(stacks(on, kind, 3, n, 256, mode) for n in (512, 256)), strict=True)
        with np.errstate(over="ignore"):
            out = run(on, x, *given, weights, ids)
            assert_close(out, expected(x, *values, weights, ids), relative)


def test_quantising_a_stack_quantises_each_matrix(on):
    stack = random((3, 8, 64), "float32")
    alone = [on.unpacked(on.pack(matrix, True, "q4_0")) for matrix in stack]
    arrays.assert_equal(on.unpacked(on.pack(stack, True, "q4_0")), np.array(alone))


@pytest.mark.parametrize(("kind", "mode"), [("q4_k", "int8"), ("q8_0", "float"), ("bf16", None)])
def test_a_token_has_the_same_bits_in_any_company(on, kind, mode):
    tokens, width = on.sized((230, 256), (20, 32))
    kind = kind if width == 256 else kind.replace("q4_k", "q4_1")
    given = [stacks(on, kind, 9, n, width, mode)[0] for n in (2 * width, width)]
    x, (weights, ids) = random((tokens, width), "float32"), routes(tokens, 2, 9)
    ids[:, 0] = 4

    def last(count, threads):
        on.set_num_threads(threads)
        return bits(run(on, x[-count:], *given, weights[-count:], ids[-count:]))

    together = last(tokens, 1)
    for count, threads in [(1, 1), (1, 2), (5, 2), (40, 3), (tokens, 2)]:
        np.testing.assert_array_equal(last(count, threads), together[-count:])


def test_an_expert_that_nobody_chose_is_not_read_and_out_may_be_x(fused_moe):
    (gate_up, down), x = experts(3, 40, 24), random((6, 40), "float32")
    weights, ids = np.ones((6, 2), "float32"), np.tile([2, -1], (6, 1))
    gate_up[:2], down[:2], weights[:, 1] = np.nan, np.nan, np.nan
    values = expected(x, gate_up, down, weights, ids)
    fused_moe(x, gate_up, down, weights, ids.astype("uint32"), out=x)
    assert_close(x, values)


@pytest.mark.big
def test_more_tokens_than_one_pass_takes(on):
    tokens = 600 if on.is_cpu else 2100
    matrices, x = experts(4, 2048, 2), random((tokens, 2048), "float32")
    weights, ids = routes(tokens, 16, 4)
    assert_close(run(on, x, *matrices, weights, ids), expected(x, *matrices, weights, ids))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"topk_ids": np.zeros((5, 3), int)}, ValueError, "topk_ids is"),
        ({"gate_up": np.ones((3, 6, 8), "float32")}, ValueError, "gate_up is"),
        ({"down": np.ones((2, 8, 4), "float32")}, ValueError, "down is"),
        ({"down": None}, ValueError, "down was packed without trans_b"),
        ({"x": np.ones((5, 8))}, TypeError, "x is float64"),
        ({"activation": "tanh"}, ValueError, "activation is 'tanh'"),
    ],
)
def test_refusals(on, change, error, message):
    names = ["x", "gate_up", "down", "topk_weights", "topk_ids"]
    values = [random((5, 8), "float32"), *experts(3, 8, 4), *routes(5, 2, 3)]
    arguments, out = dict(zip(names, values, strict=True)), output((5, 8), "float32")
    for name, value in change.items():
        arguments[name] = on.pack(arguments[name]) if value is None else value
    with pytest.raises(error, match=f"fused_moe: {message}"):
        on.call(ops.fused_moe, **arguments, out=out)
    arrays.assert_equal(take_result(out), np.nan)


@pytest.mark.parametrize("bad", [3, -2])
def test_an_id_out_of_range(fused_moe, bad):
    x, matrices, (weights, ids) = random((5, 8), "float32"), experts(3, 8, 4), routes(5, 2, 3)
    ids[2, 1], out = bad, output((5, 8), "float32")
    if fused_moe.refuses_bad_indices:
        with pytest.raises(ValueError, match=f"fused_moe: topk_ids holds {bad}"):
            fused_moe(x, *matrices, weights, ids, out)
        arrays.assert_equal(take_result(out), np.nan)
        return
    with runners.flagged("an expert id out of range"):
        fused_moe(x, *matrices, weights, ids, out)
    ids[2, 1] = -1
    assert_close(take_result(out), expected(x, *matrices, weights, ids))


@pytest.mark.smoke
def test_more_routes_and_experts_than_a_block_has_threads(fused_moe):
    x, matrices, out = random((90, 4), "float32"), experts(150, 4, 2), output((90, 4), "float32")
    weights, ids = routes(90, 2, 150)
    ids[::2, 0] = 149
    fused_moe(x, *matrices, weights, ids, out)
    assert_close(take_result(out), expected(x, *matrices, weights, ids))


def test_experts_whose_groups_differ_in_size(on):
    """So do their packs' rows, and the ways in which they keep their zeros."""
    index = np.array([np.arange(64) // 32, np.arange(64) == 9, np.arange(64) % 3 % 2], "int32")
    codes, scales = random((3, 16, 64), "uint8") >> 4, random((3, 16, 2), "float32") / 50
    zeros = codes[..., :2] + np.float32([0, 0.5, 0])[:, None, None]
    values = np.array([*map(quantised.group_values, codes, scales, zeros, [4] * 3, index)])
    x, down, (weights, ids) = random((7, 64), "float32"), experts(3, 64, 8)[1], routes(7, 2, 3)
    out = run(on, x, on.from_groups(codes, scales, zeros, 4, index), down, weights, ids)
    assert_close(out, expected(x, values, down, weights, ids))


def test_scratch_whose_size_overflows_is_refused(on):
    x, ids, out = (
        random((128, 1), "float32"),
        np.zeros((128, 1), "int32"),
        output((128, 1), "float32"),
    )
    gate_up, down = (np.broadcast_to(x[0], shape) for shape in [(1, 2**58, 1), (1, 1, 2**57)])
    with pytest.raises(MemoryError, match="fused_moe"):
        on.call(ops.fused_moe, x, gate_up, down, x, ids, out)
    arrays.assert_equal(take_result(out), np.nan)
