"""moe_align_block_size, get_cutlass_moe_mm_data and moe_sum."""

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.arrays import MODEL_DTYPES, output, place, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused, assert_refused_or_flagged, refusals
from harness.routes import aligned, random_ids
from hypothesis import given
from hypothesis import strategies as st

ID_DTYPES = st.sampled_from(["int32", "int64", "uint32"])


def unwritten(shape):
    """Not -1, which a guard is and a result may be."""
    return np.full(shape, -77, "int32")


def assert_results(outs, expected):
    for out, one in zip(outs, expected, strict=True):
        assert_same_bits(take_result(out), one)


def check_alignment(align, ids, experts, block_size, expert_map=None, put=place):
    expected = aligned(ids, experts, block_size, expert_map)
    outs = [put(unwritten(one.shape)) for one in expected]
    align(put(ids), None if expert_map is None else put(expert_map), experts, block_size, *outs)
    assert_results(outs, expected)


def test_a_known_alignment(moe_align_block_size):
    outs = unwritten(14), unwritten(5), unwritten(())
    moe_align_block_size(np.int32([[2, 0], [2, -1], [2, 2]]), None, 3, 3, *outs)
    assert [out.tolist() for out in outs] == [[1, 6, 6, 0, 2, 4, 5] + [6] * 7, [0, 2, 2, -1, -1], 9]


@pytest.mark.parametrize(
    ("tokens", "slots", "experts", "block_size"),
    [
        (0, 2, 3, 4),
        (1, 1, 1, 1),
        (1, 8, 257, 16),
        (333, 3, 7, 5),
        (1100, 8, 4, 64),
        (40, 4, 140, 2),
    ],
)
def test_alignment_of_any_size(moe_align_block_size, tokens, slots, experts, block_size):
    ids = random_ids((tokens, slots), experts)
    check_alignment(moe_align_block_size, ids, experts, block_size)


@pytest.mark.smoke
def test_all_routes_on_one_expert(moe_align_block_size):
    check_alignment(moe_align_block_size, np.full((150, 2), 2, "int32"), 4, 16)


@few_examples
@given(data=st.data(), dtype=ID_DTYPES, tokens=st.integers(0, 9), block_size=st.integers(1, 5))
def test_alignment_in_any_layout(moe_align_block_size, data, dtype, tokens, block_size):
    expert_map = data.draw(st.sampled_from([None, np.int32([3, -1, 0, 3])]))
    ids = random_ids((tokens, 3), 4, dtype=dtype)
    check_alignment(moe_align_block_size, ids, 4, block_size, expert_map, lambda x: placed(data, x))


@pytest.mark.parametrize("expert_map", [None, np.int32([2, -1, 5, 0])], ids=["plain", "mapped"])
def test_a_route_without_an_expert_is_dropped(moe_align_block_size, expert_map):
    ids = np.int32([[0, -1, 2**31 - 1], [-(2**31), 4, 3], [2, 1, 0]])
    check_alignment(moe_align_block_size, ids, 4, 2, expert_map)
    check_alignment(moe_align_block_size, np.int64([[2**32, 3]]), 4, 2, expert_map)


@refusals(
    ({"topk_ids": np.int32([0, 1])}, ValueError, "topk_ids is [2]; expected rank 2"),
    ({"topk_ids": np.ones((2, 2), "float32")}, TypeError, "topk_ids is float32"),
    ({"num_experts": 0}, ValueError, "num_experts is 0; expected 1 to"),
    ({"block_size": 0}, ValueError, "block_size is 0"),
    ({"block_size": 2**30}, ValueError, "expected fewer than 2^31 routes"),
    ({"expert_map": np.int32([0, 1])}, ValueError, "expert_map is [2]; expected [3]"),
    ({"sorted_token_ids": unwritten(12)}, ValueError, "is [12]; expected 13 elements or more"),
    ({"experts_ids": unwritten(3)}, ValueError, "experts_ids is [3]; expected 4 elements or more"),
    ({"experts_ids": np.zeros(4, "int64")}, TypeError, "experts_ids is int64"),
    ({"num_tokens_post_pad": unwritten(2)}, ValueError, "is [2]; expected one element"),
)
def test_alignment_refuses(moe_align_block_size, arguments, error, message):
    valid = {
        "topk_ids": np.int32([[0, 1], [2, 0]]),
        "num_experts": 3,
        "block_size": 4,
        "sorted_token_ids": unwritten(13),
        "experts_ids": unwritten(4),
        "num_tokens_post_pad": unwritten(1),
    }
    assert_refused(moe_align_block_size, error, message, **valid | arguments)


def expert_rows(ids, experts, n, k, is_gated, has_blockscale):
    """The outputs of get_cutlass_moe_mm_data, by name."""
    flat = ids.astype(f"i{ids.itemsize}").ravel()
    counts = np.bincount(flat[flat >= 0], minlength=experts)
    listed = [route for expert in range(experts) for route in np.flatnonzero(flat == expert)]
    rows, tokens = np.full(flat.size, len(listed)), np.zeros(flat.size)
    for row, route in enumerate(listed):
        rows[route], tokens[row] = row, route // ids.shape[1]
    columns = [1, 0, 2] if flat.size <= 64 and not has_blockscale else [0, 1, 2]
    results = {
        "expert_offsets": np.cumsum([0, *counts]),
        "problem_sizes1": np.array([(c, n * (1 + is_gated), k) for c in counts])[:, columns],
        "problem_sizes2": np.array([(c, k, n) for c in counts])[:, columns],
        "input_permutation": tokens,
        "output_permutation": rows,
    }
    if has_blockscale:
        results["blockscale_offsets"] = np.cumsum([0, *(-(-counts // 128) * 128)])
    return {name: one.astype("int32") for name, one in results.items()}


def check_rows(list_rows, ids, experts, is_gated, has_blockscale, put=place):
    expected = expert_rows(ids, experts, 48, 80, is_gated, has_blockscale)
    outs = {name: put(unwritten(one.shape)) for name, one in expected.items()}
    list_rows(put(ids), experts, 48, 80, is_gated=is_gated, **outs)
    assert_results(outs.values(), expected.values())


@pytest.mark.smoke
@pytest.mark.parametrize("has_blockscale", [False, True])
@pytest.mark.parametrize("shape", [(0, 2), (1, 1), (32, 2), (13, 5), (171, 3), (700, 4)])
def test_rows_of_any_number(get_cutlass_moe_mm_data, shape, has_blockscale):
    is_gated = shape[0] % 2 == 0
    check_rows(get_cutlass_moe_mm_data, random_ids(shape, 3), 4, is_gated, has_blockscale)


@few_examples
@given(data=st.data(), dtype=ID_DTYPES, is_gated=st.booleans(), has_blockscale=st.booleans())
def test_rows_in_any_layout(get_cutlass_moe_mm_data, data, dtype, is_gated, has_blockscale):
    ids = random_ids((7, 3), 5, dtype=dtype)
    check_rows(get_cutlass_moe_mm_data, ids, 5, is_gated, has_blockscale, lambda x: placed(data, x))


@pytest.mark.parametrize("has_blockscale", [False, True])
@pytest.mark.parametrize("gating", [(), (False,)], ids=["gated", "plain"])
def test_each_signature_by_position(get_cutlass_moe_mm_data, gating, has_blockscale):
    ids = random_ids((5, 2), 3)
    expected = expert_rows(ids, 3, 48, 80, not gating, has_blockscale).values()
    outs = [place(unwritten(one.shape)) for one in expected]
    get_cutlass_moe_mm_data(ids, 3, 48, 80, *gating, *outs)
    assert_results(outs, expected)


def valid_rows():
    ids = np.int32([[0, 1], [2, 0]])
    outs = {name: unwritten(one.shape) for name, one in expert_rows(ids, 3, 8, 8, 1, 0).items()}
    return {"topk_ids": ids, "num_experts": 3, "n": 8, "k": 8, **outs}


@refusals(
    ({"n": 2**30}, ValueError, "n is 1073741824; expected 0 to 1073741823"),
    ({"k": -1}, ValueError, "k is -1"),
    ({"expert_offsets": unwritten(3)}, ValueError, "expert_offsets is [3]; expected [4]"),
    ({"problem_sizes2": unwritten(9)}, ValueError, "problem_sizes2 is [9]; expected [3, 3]"),
    ({"input_permutation": unwritten(3)}, ValueError, "input_permutation is [3]; expected [4]"),
    ({"output_permutation": np.zeros(4, "int64")}, TypeError, "output_permutation is int64"),
    ({"blockscale_offsets": unwritten(5)}, ValueError, "blockscale_offsets is [5]; expected [4]"),
)
def test_rows_refuse(get_cutlass_moe_mm_data, arguments, error, message):
    assert_refused(get_cutlass_moe_mm_data, error, message, **valid_rows() | arguments)


@pytest.mark.parametrize("bad", [-2, 3])
def test_an_id_that_is_no_expert(get_cutlass_moe_mm_data, bad):
    arguments = valid_rows() | {"topk_ids": np.int32([[0, 1], [bad, 0]])}
    message = f"topk_ids holds {bad}; expected -1, or one of the 3"
    assert_refused_or_flagged(get_cutlass_moe_mm_data, message, "an expert id", **arguments)


def summed(x, is_summed=True):
    """In slot order and in float32, rounded once."""
    total = np.zeros((len(x), x.shape[2]), "float32")
    for slot in np.where(np.expand_dims(is_summed, -1), x.astype("float32"), 0).swapaxes(0, 1):
        total += slot
    return total.astype(x.dtype)


@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_sums_of_any_size(moe_sum, dtype):
    for shape in [(0, 2, 8), (3, 0, 5), (1, 1, 1), (3, 2, 31), (2, 9, 64), (40, 8, 515)]:
        x, out = random(shape, dtype), output((shape[0], shape[2]), dtype)
        moe_sum(place(x), out)
        assert_same_bits(take_result(out), summed(x))


def test_a_sum_is_rounded_once(moe_sum):
    x, out = np.float16([[[60000, 2048], [60000, 1], [-60000, 1]]]), np.zeros((1, 2), "float16")
    moe_sum(x, out)
    assert out.tolist() == [[60000, 2050]]


@few_examples
@given(data=st.data(), dtype=st.sampled_from(MODEL_DTYPES), id_dtype=ID_DTYPES)
def test_slots_that_are_left_out_are_not_read(moe_sum, data, dtype, id_dtype):
    x, ids = random((5, 4, data.draw(st.sampled_from([1, 16, 70]))), dtype), random_ids((5, 4), 6)
    expert_map = data.draw(st.sampled_from([None, np.int32([]), np.int32([7, -1, 0, -3])]))
    is_summed = ids >= 0 if expert_map is None else np.isin(ids, np.flatnonzero(expert_map >= 0))
    x[~is_summed] = np.nan
    out = elementwise.output(data, (5, x.shape[2]), dtype)
    given_map = None if expert_map is None else placed(data, expert_map)
    moe_sum(placed(data, x), placed(data, ids.astype(id_dtype)), given_map, out)
    assert_same_bits(take_result(out), summed(x, is_summed))


def test_a_slot_that_repeats(moe_sum):
    x, out = arrays.small_integers((3, 1, 20), "float32"), output((3, 20), "float32")
    moe_sum(np.broadcast_to(x, (3, 4, 20)), out)
    arrays.assert_equal(take_result(out), 4 * x[:, 0])


@refusals(
    ({"input": np.ones((2, 3, 4))}, TypeError, "input is float64"),
    ({"input": np.ones((2, 4), "float32")}, ValueError, "input is [2, 4]; expected rank 3"),
    ({"output": output((2, 4), "float16")}, TypeError, "output is float16; expected float32"),
    ({"output": output((2, 3), "float32")}, ValueError, "output is [2, 3]; expected [2, 4]"),
    ({"topk_ids": np.int32([[0], [1]])}, ValueError, "topk_ids is [2, 1]; expected [2, 3]"),
    ({"expert_map": np.int32([0])}, TypeError, "expert_map is given without topk_ids"),
)
def test_the_sum_refuses(moe_sum, arguments, error, message):
    valid = {"input": random((2, 3, 4), "float32"), "output": output((2, 4), "float32")}
    assert_refused(moe_sum, error, message, **valid | arguments)
