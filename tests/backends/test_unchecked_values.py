"""What kernels make of bad values in routes, logits' settings and block mappings, which a device
can't refuse. On the CPU, the PyTorch provider gets them once its checks have passed."""

import numpy as np
import pytest
from conftest import DEVICES
from harness import late, runners
from harness.arrays import place, take_result

BAD = [-2, 4, 2**32, -(2**63)]


@pytest.fixture(params=["native", "aten"])
def meet(request):
    """Calls an operator, whose kernel is to meet the `bad` arrays and raise the flag."""
    device = request.config.stash[DEVICES][-1]

    def call(name, cause, bad, *arguments):
        found = runners.find([name], [device], [request.param])
        if not found or (device.platform, request.param) == ("cpu", "native"):
            pytest.skip("no such kernel meets them")
        on_cpu = device.platform == "cpu"
        with late.arriving_late(bad, cause) if on_cpu else runners.flagged(cause):
            found[0](*arguments)

    return call


def ones(*shape):
    return place(np.ones(shape, "float32"))


def test_a_bad_place_gets_no_bias(meet):
    logits, rows, tokens = ones(2, 3), np.array([*BAD, *[1] * 5]), np.array([*[0] * 4, *BAD, 2])
    meet("apply_logit_bias", "a row, token", [rows, tokens], logits, rows, tokens, ones(9))
    assert take_result(logits).tolist() == [[1, 1, 1], [1, 1, 2]]


def test_a_bad_row_is_not_masked(meet):
    logits, rows = ones(2, 2), np.array([*BAD, 1])
    meet("apply_token_bitmask_inplace", "a row", [rows], logits, np.int32([[1], [1]]), None, rows)
    assert take_result(logits).tolist() == [[1, 1], [1, -np.inf]]


def test_a_bad_token_is_not_counted_and_a_bad_penalty_leaves_its_row(meet):
    logits, tokens, frequency = ones(2, 3), np.array([[*BAD, 2]] * 2), np.float32([1, np.nan])
    cause = "a row, token .* a penalty"
    meet("apply_penalties", cause, [tokens, frequency], logits, None, tokens, 0, frequency)
    assert take_result(logits).tolist() == [[1, 1, 0], [1, 1, 1]]


@pytest.mark.parametrize("sums", [[0, 1, 2**40], [0, 1, 0], [0, 1, -(2**63)]])
def test_bad_prefix_sums_stay_in_bounds(meet, sums):
    logits, sums = ones(2, 3), np.array(sums)
    arguments = logits, None, np.int32([0, 1]), 1, 0, 1, None, sums
    meet("apply_penalties", "prefix sum", [sums], *arguments)
    assert take_result(logits)[:, 2].tolist() == [1, 1]


def test_a_bad_min_p_leaves_its_row(meet):
    logits, min_p = place(np.float32([[0, 9]] * 2)), np.float32([2, 0.5])
    meet("apply_min_p", "min_p", [min_p], logits, min_p)
    assert take_result(logits).tolist() == [[0, 9], [-np.inf, 9]]


def test_a_copy_with_a_bad_block_is_skipped(meet):
    cache = place(np.int32([10, 11, 12]))
    mapping = np.array([*([bad, 0] for bad in BAD), *([1, bad] for bad in BAD), [0, 2]])
    meet("copy_blocks", "a block", [mapping], [cache], [], mapping)
    assert take_result(cache).tolist() == [10, 11, 10]


def test_a_bad_id_counts_as_no_expert(meet):
    ids, outs = (
        np.array([[*BAD, 1]]),
        [place(np.int32(np.ones(n))) for n in (3, (2, 3), (2, 3), 5, 5)],
    )
    meet("get_cutlass_moe_mm_data", "an expert id", [ids], ids, 2, 8, 8, *outs)
    offsets, *_, rows = map(take_result, outs)
    assert (offsets.tolist(), rows.tolist()) == ([0, 0, 1], [1, 1, 1, 1, 0])


@pytest.mark.parametrize(
    ("routes", "experts", "total", "expected"),
    [
        ([0, -5, 1, 2, 4, 4], [0, 0], 6, [16, 0, 16, 0]),
        ([0, 1, 4, 2, 4, 4], [2**31 - 1, 0], 6, [0, 0, 16, 0]),
        ([0, 1, 4, 2, 4, 4], [0, 0], 7, [0, 0, 0, 0]),
    ],
    ids=["route", "expert", "total"],
)
def test_bad_blocks_are_cut_or_ignored(meet, routes, experts, total, expected):
    blocks, out = [np.int32(one) for one in (routes, experts, [total])], ones(4, 1, 1)
    weights = np.full((1, 1, 4), 132, "uint8"), ones(1, 1, 1), None, None
    meet(
        "moe_wna16_gemm", "out of range", blocks, ones(4, 4), *weights, *blocks, 1, 3, 8, 8, 8, out
    )
    assert take_result(out).ravel().tolist() == expected
