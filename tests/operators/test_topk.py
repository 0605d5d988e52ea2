"""The results of topk, against a stable sort."""

import numpy as np
import pytest
from harness import elementwise, rows
from harness.arrays import FLOATS, INTEGERS, output, random, take_result
from harness.elementwise import assert_same_bits, placed
from harness.refusals import assert_refused, refusals
from hypothesis import given, settings
from hypothesis import strategies as st


def best_first(x, dim, largest):
    """NumPy sorts NaN last. Ranks can be negated, which values can't always be."""
    exact = x if x.dtype.name in INTEGERS else x.astype("float64")
    ranks = np.unique(exact, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if largest else ranks, dim, kind="stable")


def assert_topk(values, indices, x, dim=-1, largest=True):
    expected = best_first(x, dim, largest).take(np.arange(values.shape[dim]), dim)
    np.testing.assert_array_equal(indices, expected)
    assert_same_bits(values, np.take_along_axis(x, expected, dim))


def check(topk, x, k, largest=True):
    values, indices = output((len(x), k), x.dtype), output((len(x), k), "int64")
    topk(x, k, -1, largest, True, values, indices)
    assert_topk(take_result(values), take_result(indices), x, -1, largest)


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "uint64"])
def test_every_width(topk, dtype):
    for turn, width in enumerate(rows.WIDTHS):
        for k in {1, min(width, 8), width // 3, width}:
            check(topk, random((2, width), dtype), k, largest=turn % 3 > 0)


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(("width", "k"), [(70, 9), (9001, 40)])
def test_ties_infinities_and_nan(topk, width, k, largest):
    x = random((10, width), "float32")
    x[0], x[1], x[2], x[3] = x[0].round(), np.copysign(0, x[1]), np.sort(x[2]), np.nan
    x[4, 5:], x[5, 3:], x[6, ::7] = -np.inf, np.inf, np.inf
    x[7, [3, -1]], x[8, 1], x[9] = np.nan, -np.nan, -np.inf
    check(topk, x, k, largest)


@pytest.mark.smoke
@pytest.mark.parametrize("largest", [True, False])
def test_many_ties_in_a_vocabulary(topk, largest):
    check(topk, random((1, 70_000), "float32").round(1).astype("bfloat16"), 300, largest)


def test_more_rows_than_a_device_takes_at_once(topk):
    check(topk, random((1100, 3), "int16"), 2)


@settings(max_examples=40)
@given(data=st.data(), dtype=st.sampled_from(FLOATS + INTEGERS), dim=st.integers(-3, 2))
def test_any_dim_layout_and_dtype(topk, data, dtype, dim):
    x = random(data.draw(st.permutations([2, 3, 150])), dtype)
    shape, largest = list(x.shape), data.draw(st.booleans())
    k = shape[dim] = data.draw(st.integers(0, shape[dim]))
    index_dtype = data.draw(st.sampled_from(["int32", "uint32", "int64"]))
    values, indices = (elementwise.output(data, shape, one) for one in (dtype, index_dtype))
    topk(placed(data, x), k, dim, largest, data.draw(st.booleans()), values, indices)
    assert_topk(take_result(values), take_result(indices), x, dim, largest)


def test_it_means_what_pytorch_s_does(topk):
    torch = pytest.importorskip("torch")
    for x, k in ((random((3, 50), "float32"), 5), (random((), "float32"), 1)):
        expected = [one.numpy() for one in torch.from_numpy(x).topk(k)]
        results = [np.zeros_like(one) for one in expected]
        topk(x, k, *results)
        np.testing.assert_equal(results, expected)


def test_rows_are_independent(topk):
    x = random((20, 3001), "bfloat16")

    def compute(some):
        results = [np.zeros((len(some), 20), dtype) for dtype in (x.dtype, "int32")]
        topk(x[some], 20, *results)
        return results

    rows.assert_rows_are_independent(compute, len(x))


@refusals(
    ({"k": 4}, ValueError, "k is 4 and input is [2, 3]; expected 0 to 3"),
    ({"k": -1}, ValueError, "k is -1"),
    ({"k": 1}, ValueError, "values is [2, 2]; expected [2, 1]"),
    ({"dim": 2}, ValueError, "dim is 2"),
    ({"input": np.ones((2, 3), bool)}, TypeError, "input is bool"),
    ({"values": np.zeros((2, 2))}, TypeError, "values is float64"),
    ({"indices": np.zeros((2, 2), "int16")}, TypeError, "indices is int16"),
    ({"indices": np.zeros(2, "int64")}, ValueError, "indices is [2]; expected [2, 2]"),
)
def test_refusals(topk, arguments, error, message):
    valid = {"input": random((2, 3), "float32"), "k": 2, "values": output((2, 2), "float32")}
    assert_refused(topk, error, message, **valid | {"indices": output((2, 2), "int64")} | arguments)
