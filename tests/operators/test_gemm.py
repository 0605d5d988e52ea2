"""Gemm's results, on every device."""

import itertools

import numpy as np
import pytest
from harness import arrays, references
from harness.arrays import FLOATS, HALVES, assert_equal, output, place, random, take_result
from hypothesis import given
from hypothesis import strategies as st

# (m, n, k) that take each of the CPU's paths, in one layout of b or the other.
PATHS = [
    (2, 3, 4),
    (1, 150, 130),
    (4, 70, 800),
    (7, 150, 130),
    (40, 70, 600),
    (64, 70, 600),
    (50, 3, 80),
]


def stored_transposed(matrix):
    return place(np.ascontiguousarray(matrix.swapaxes(-1, -2))).swapaxes(-1, -2)


def assert_exact(gemm, m, n, k, dtype="float32"):
    """With small integers, any order of summation must give the same value."""
    a, b = arrays.small_integers((m, k), dtype, 1), arrays.small_integers((k, n), dtype, 2)
    c = arrays.small_integers(n, dtype, 3)
    expected = references.gemm(a, b, c, 2, -1)[0].astype(dtype)
    for weight in (place(b), stored_transposed(b)):
        y = output((m, n), dtype)
        gemm(place(a), weight, place(c), 2, -1, y=y)
        assert_equal(take_result(y), expected)


@pytest.mark.smoke
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "n", "k"), PATHS)
def test_transposes_with_bias(gemm, dtype, m, n, k):
    a, b, c = random((m, k), dtype, 1), random((k, n), dtype, 2), random(n, dtype, 3)
    for trans_a, trans_b in itertools.product([False, True], repeat=2):
        y = output((m, n), dtype)
        stored_a, stored_b = place(a.T if trans_a else a), place(b.T if trans_b else b)
        assert gemm(stored_a, stored_b, c, 0.5, -2.0, trans_a, trans_b, y) is None
        references.assert_gemm(take_result(y), a, b, c, 0.5, -2.0)


@pytest.mark.parametrize("batch", [(), (3,), (2, 1)])
@pytest.mark.parametrize("trans_a", [False, True])
def test_a_vector_is_one_row(gemm, batch, trans_a):
    a, b = random(5, "float32", 1), random((*batch, 7, 5), "float32", 2)
    for c in (
        None,
        random((), "float32", 3),
        random(7, "float32", 4),
        random((*batch, 7), "f4", 5),
    ):
        y = output((*batch, 7), "float32")
        gemm(place(a), place(b), c, 0.5, -2.0, trans_a, True, y)
        references.assert_gemm(take_result(y), a, b.swapaxes(-1, -2), c, 0.5, -2.0)


@st.composite
def broadcastable_to(draw, shape):
    kept = shape[draw(st.integers(0, len(shape))) :] if draw(st.booleans()) else shape
    return tuple(extent if draw(st.integers(0, 2)) else 1 for extent in kept)


@given(data=st.data())
def test_any_shapes_layouts_and_dtypes(gemm, data):
    draw = data.draw
    dtype = draw(st.sampled_from([dtype for dtype in FLOATS if gemm.takes(dtype)]))
    y_dtype = draw(st.sampled_from([dtype, dtype, "float32"])) if dtype in HALVES else dtype
    m, n, k = (draw(st.sampled_from([1, 2, 3, 5, 8, 16, 17, 33, 70, 141, 0])) for _ in range(3))
    batch = tuple(draw(st.lists(st.integers(1, 3), max_size=3 if m * n * k < 20000 else 1)))
    seed = draw(st.integers(0, 99))
    a = random((*draw(broadcastable_to(batch)), m, k), dtype, seed)
    b = random((*draw(broadcastable_to(batch)), k, n), dtype, seed + 1)
    shape = (a @ b).shape
    c = random(draw(broadcastable_to(shape)), y_dtype, seed + 2) if draw(st.booleans()) else None
    alpha, beta = draw(st.sampled_from([1.0, -0.75])), draw(st.sampled_from([1.0, 2.5]))
    trans_a, trans_b = draw(st.booleans()), draw(st.booleans())

    def stored(values, transposed=False):
        values = values.swapaxes(-1, -2) if transposed else values
        return place(values, draw(arrays.layouts(values.ndim)))

    y = output(shape, y_dtype, draw(arrays.layouts(len(shape))))
    stored_c = None if c is None else stored(c)
    gemm(stored(a, trans_a), stored(b, trans_b), stored_c, alpha, beta, trans_a, trans_b, y)
    references.assert_gemm(take_result(y), a, b, c, alpha, beta)


@pytest.mark.big
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_both_sides_of_every_tile_edge(gemm, dtype):
    for m in range(1, 40):
        assert_exact(gemm, m, 200, 100, dtype)
    for size in [*range(1, 70), 127, 128, 129]:
        assert_exact(gemm, 19, size, 21, dtype)
        assert_exact(gemm, 19, 21, size, dtype)
        assert_exact(gemm, 3, 128 + size, 128 + size, dtype)


@pytest.mark.big
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("step", [-1, 0, 1])
def test_both_sides_of_every_block_edge(gemm, dtype, step):
    for edge in (256, 512, 1024, 2048, 4096):
        assert_exact(gemm, 35, 70, edge + step, dtype)
        assert_exact(gemm, 35, edge + step, 520, dtype)
        assert_exact(gemm, 5, 70, edge + step, dtype)
        assert_exact(gemm, 32, 70, edge + step, dtype)
        assert_exact(gemm, 63, 70, edge + step, dtype)
        assert_exact(gemm, 5, edge + step, 70, dtype)
    for edge in (2052, 4104):
        assert_exact(gemm, edge + step, 20, 520, dtype)
    for m, n, k in [(1, 192, 192), (4, 64, 768), (3, 1000, 1152), (1, 3, 24576), (2, 70, 32768)]:
        assert_exact(gemm, m, n + step, k + step, dtype)
    for edge in (16384, 32768):
        assert_exact(gemm, 2, edge + step, 70, dtype)
    # Each thread's part is large enough to copy A.
    assert_exact(gemm, 530 + step, 1040, 530 + step, dtype)


@pytest.mark.big
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("m", [1, 8, 130])
def test_model_sized_weights(gemm, dtype, m):
    a, weight = random((m, 3000), dtype, 1), random((768, 3000), dtype, 2)
    bias = random(768, dtype, 3)
    y = output((m, 768), dtype)
    gemm(a, weight, bias, trans_b=True, y=y)
    references.assert_gemm(take_result(y), a, weight.T, bias)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_many_small_products_in_batches_that_do_not_merge(gemm, dtype):
    a, b = random((5, 1, 7, 4, 6), dtype, 1), random((3, 7, 6, 5), dtype, 2)
    c, y = random((5, 3, 1, 1, 5), dtype, 3), output((5, 3, 7, 4, 5), dtype)
    gemm(a, b, c, y=y)
    references.assert_gemm(take_result(y), a, b, c)


def test_defaults(gemm):
    a, b, c = (random((3, 3), "float32", seed) for seed in range(3))
    y = output((3, 3), "float32")
    gemm(a, b, c, None, None, None, None, y)
    references.assert_gemm(take_result(y), a, b, c)
    gemm(a, b, y)
    references.assert_gemm(take_result(y), a, b)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "n", "k"), PATHS)
def test_c_and_old_y_are_not_read_without_a_beta_term(gemm, dtype, m, n, k):
    a, b = random((m, k), dtype, 1), random((k, n), dtype, 2)
    y = output((m, n), dtype)
    for c, beta in [(None, np.nan), (arrays.blank((m, n), dtype), 0), (y, 0)]:
        gemm(a, b, c, beta=beta, y=y)
        references.assert_gemm(take_result(y), a, b)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("k", "alpha"), [(5, 0), (0, 1), (0, np.inf)])
def test_no_product_leaves_beta_c(gemm, dtype, k, alpha):
    a, b = arrays.blank((2, 20, k), dtype), arrays.blank((k, 30), dtype)
    c = random((20, 1), dtype)
    y = output((2, 20, 30), dtype)
    gemm(a, b, c, alpha, 2, y=y)
    assert_equal(take_result(y), 2 * c.astype(np.float64))
    gemm(a, b, None, alpha, y=y)
    assert_equal(take_result(y), 0)
    y[...] = c
    gemm(a, b, y, alpha, 2, y=y)
    assert_equal(take_result(y), 2 * c.astype(np.float64))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("beta", [1.0, 0.5])
@pytest.mark.parametrize(
    "shape",
    [(), (1,), (24,), (16, 1), (1, 24), (16, 24), (3, 1, 24), (3, 16, 1), (3, 1, 1), (3, 16, 24)],
    ids=str,
)
def test_c_broadcasts_and_is_unchanged(gemm, dtype, beta, shape):
    a, c = random((3, 16, 8), dtype, 1), random(shape, dtype, 3)
    for b in (random((3, 8, 24), dtype, 2), random((8, 24), dtype, 2)):
        stored_c, y = place(c), output((3, 16, 24), dtype)
        gemm(a, b, stored_c, 1.0, beta, y=y)
        references.assert_gemm(take_result(y), a, b, c, 1.0, beta)
        assert_equal(take_result(stored_c), c)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "n", "k"), PATHS)
@pytest.mark.parametrize("steps", [(1, 1), (-1, 2)], ids=["dense", "strided"])
def test_c_that_is_y_accumulates(gemm, dtype, m, n, k, steps):
    a, b, c = random((m, k), dtype, 1), random((k, n), dtype, 2), random((m, n), dtype, 3)
    for order in [(0, 1), (1, 0)]:
        y = place(c, arrays.Layout(steps, (0, 0), order))
        gemm(a, b, y, 1.5, -0.5, y=y)
        references.assert_gemm(take_result(y), a, b, c, 1.5, -0.5)


def test_inputs_may_repeat_and_overlap(gemm):
    values = random(64, "float32")
    repeated = np.broadcast_to(values[:20], (2, 18, 20))
    sliding = np.lib.stride_tricks.sliding_window_view(values[:41], 22)
    y = output((2, 18, 22), "float32")
    gemm(repeated, sliding, values[:22], y=y)
    references.assert_gemm(take_result(y), repeated, sliding, values[:22])


def test_batches_of_y_may_interleave(gemm):
    """As when attention heads are written side by side."""
    a, b = random((4, 9, 8), "float32", 1), random((4, 8, 6), "float32", 2)
    y = output((9, 4, 6), "float32")
    gemm(a, b, y.swapaxes(0, 1))
    references.assert_gemm(take_result(y).swapaxes(0, 1), a, b)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_accumulate_in_float32(gemm, dtype):
    y = output((1, 1), dtype)
    gemm(np.ones((1, 4096), dtype), np.ones((4096, 1), dtype), y)
    assert_equal(take_result(y), 4096)


@pytest.mark.parametrize(("dtype", "large"), [("float16", 2048), ("bfloat16", 256)])
@pytest.mark.parametrize(("m", "n", "k"), [(8, 8, 8), (17, 2, 2), (1, 64, 512), (130, 72, 70)])
@pytest.mark.parametrize("c_is", ["a scalar", "a bias", "a column", "whole", "y"])
def test_halves_round_once(gemm, dtype, large, m, n, k, c_is):
    """The product, large + 1, has no half of its own: rounding it first would leave 0."""
    a, y = np.zeros((m, k), dtype), place(np.full((m, n), -large, dtype))
    a[:, 0], a[:, -1] = large, 1
    shape = {"a scalar": (), "a bias": (n,), "a column": (m, 1)}.get(c_is, (m, n))
    gemm(a, np.ones((k, n), dtype), y if c_is == "y" else np.full(shape, -large, dtype), y=y)
    assert_equal(take_result(y), 1)


def test_float16_product_may_pass_its_range_before_alpha(gemm):
    y = output((2, 2), "float16")
    gemm(np.full((2, 8), 256, "float16"), np.full((8, 2), 256, "float16"), None, 2**-10, y=y)
    assert_equal(take_result(y), 512)


def test_float32_keeps_all_its_bits(gemm):
    """TF32 would keep ten."""
    a = random((64, 64), "float32")
    y = output((64, 64), "float32")
    gemm(a, np.eye(64, dtype="float32"), y)
    assert_equal(take_result(y), a)


def test_float64_scalars_keep_all_their_bits(gemm):
    one, y = np.ones((1, 1)), output((1, 1), "float64")
    gemm(one, one, one, 1 + 2**-40, 2**-50, y=y)
    assert_equal(take_result(y), 1 + 2**-40 + 2**-50)


@pytest.mark.parametrize(("alpha", "beta"), [(2**-40, 2**-40), (2**-40, 1), (1, 2**-40)])
def test_tiny_scalars_are_not_lost(gemm, alpha, beta):
    a, b = random((4, 5), "float32", 1) / np.float32(alpha), random((5, 6), "float32", 2)
    c, y = random(6, "float32", 3) / np.float32(beta), output((4, 6), "float32")
    gemm(a, b, c, alpha, beta, y=y)
    references.assert_gemm(take_result(y), a, b, c, alpha, beta)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("m", "n", "k"), PATHS[2:])
def test_nan_and_infinity_reach_their_rows_and_columns_only(gemm, dtype, m, n, k):
    a, b = arrays.small_integers((m, k), dtype, 1), arrays.small_integers((k, n), dtype, 2)
    a[1, -1], a[2, 0], b[-1, -1] = np.nan, np.inf, -np.inf
    b[0, 0] = a[3, -1] = 0
    with np.errstate(invalid="ignore"):
        expected = (a.astype(np.float64)[:, :, None] * b.astype(np.float64)).sum(axis=1)
    for weight in (place(b), stored_transposed(b)):
        y = output((m, n), dtype)
        gemm(place(a), weight, y)
        assert_equal(take_result(y), expected.astype(dtype))
