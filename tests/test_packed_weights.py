"""Packed weights on the CPU."""

import numpy as np
import pytest
from harness import arrays, references
from harness.arrays import FLOATS, bits, output, place, random, take_result
from harness.quantised import unpacked
from hypothesis import given
from hypothesis import strategies as st
from infini import ops

pytestmark = [pytest.mark.needs("cpu"), pytest.mark.needs("native")]


@given(data=st.data())
def test_any_shape_layout_and_dtype(isa, data):
    draw = data.draw
    dtype, trans_b = draw(st.sampled_from(FLOATS)), draw(st.booleans())
    a_dtype = draw(st.sampled_from([dtype, "float32"])) if dtype in arrays.HALVES else dtype
    y_dtype = draw(st.sampled_from([a_dtype, "float32"])) if dtype in arrays.HALVES else dtype
    m = draw(st.sampled_from([1, 2, 7, 18, 19, 40, 0]))
    n = draw(st.sampled_from([1, 16, 48, 65, 300, 0]))
    k = draw(st.sampled_from([1, 2, 33, 513, 1100, 0]))
    batch = draw(st.sampled_from([(), (2,)]))
    a, b = random((*batch, m, k), a_dtype, 1), random((k, n), dtype, 2)
    c = random(n, y_dtype, 3) if draw(st.booleans()) else None
    packed = ops.PackedWeight(place(b.T if trans_b else b, draw(arrays.layouts(2))), trans_b)

    y = output((*batch, m, n), y_dtype, draw(arrays.layouts(a.ndim)))
    flag = draw(st.sampled_from([None, trans_b]))
    ops.gemm(place(a, draw(arrays.layouts(a.ndim))), packed, c, trans_b=flag, y=y)
    references.assert_gemm(take_result(y), a, b, c)


@pytest.mark.parametrize(("dtype", "kept"), [*zip(FLOATS, FLOATS, strict=True), ("f4", "bfloat16")])
@pytest.mark.parametrize("activation", [None, "gelu"])
def test_a_row_has_the_same_bits_in_any_company(isa, dtype, kept, activation):
    x, bias = random((70, 1100), dtype, 1), random(333, dtype, 3) if activation else None
    weight = ops.PackedWeight(random((333, 1100), kept, 2), trans_b=True)

    def run(rows, threads):
        ops.set_num_threads(threads)
        out = arrays.blank((*rows.shape[:-1], 333), dtype)
        ops.linear(rows, weight, bias, activation, out)
        return bits(out)

    alone = np.array([run(row, 1) for row in x])
    for count, threads in [(2, 2), (3, 5), (7, 3), (18, 1), (19, 2), (70, 1), (70, 64)]:
        np.testing.assert_array_equal(run(x[-count:], threads), alone[-count:])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_pack_is_the_size_of_its_weight(isa, dtype):
    assert ops.PackedWeight(np.ones((96, 256), dtype)).nbytes == 96 * 256 * np.dtype(dtype).itemsize
    odd = ops.PackedWeight(np.ones((257, 95), dtype), trans_b=True)
    assert (tuple(odd.shape), odd.dtype, odd.trans_b) == ((257, 95), dtype, True)
    assert odd.nbytes <= (257 + 63) * 96 * np.dtype(dtype).itemsize


@pytest.mark.parametrize("dtype", FLOATS)
def test_unpacking_and_embedding_give_the_weight_back(isa, dtype):
    weight, tokens = random((70, 1101), dtype), np.array([69, 0, 64, 0])
    arrays.assert_equal(unpacked(ops.PackedWeight(weight), dtype), weight)
    packed = ops.PackedWeight(weight, trans_b=True)
    arrays.assert_equal(unpacked(packed, "float64"), weight)
    out = output((4, 1101), dtype)
    ops.embedding(tokens, packed, out)
    arrays.assert_equal(take_result(out), weight[tokens])


def test_a_pack_outlives_its_weight_and_its_instruction_set(isa):
    a, b = random((3, 40), "bfloat16", 1), random((40, 70), "bfloat16", 2)
    weight = b.copy()
    packed = ops.PackedWeight(weight)
    weight[...] = np.nan
    for other in ops.cpu_isas():
        ops.cap_cpu_isa(other)
        y = output((3, 70), "bfloat16")
        ops.gemm(a, packed, y)
        references.assert_gemm(take_result(y), a, b)


def test_a_pack_is_not_read_at_alpha_zero():
    y = output((2, 3), "float32")
    ops.gemm(arrays.blank((2, 5), "f4"), ops.PackedWeight(arrays.blank((5, 3), "f4")), alpha=0, y=y)
    arrays.assert_equal(take_result(y), 0)


def test_refusals():
    square, y = np.ones((4, 4), "float32"), output((4, 4), "float32")
    with pytest.raises(ValueError, match="trans_b is 1, but b was packed without trans_b"):
        ops.gemm(square, ops.PackedWeight(square), trans_b=True, y=y)
    with pytest.raises(ValueError, match="trans_b is 0, but b was packed with trans_b"):
        ops.gemm(square, ops.PackedWeight(square, True), trans_b=False, y=y)
    with pytest.raises(ValueError, match="weight was packed without trans_b"):
        ops.linear(square, ops.PackedWeight(square), out=y)
    with pytest.raises(TypeError, match="b is float32"):
        ops.gemm(square.astype("float16"), ops.PackedWeight(square), y)
    with pytest.raises(ValueError, match="inner sizes"):
        ops.gemm(square, ops.PackedWeight(square[:3]), y)
    with pytest.raises(ValueError, match="expected rank 2"):
        ops.PackedWeight(square[0])
    with pytest.raises(TypeError, match="b is int32"):
        ops.PackedWeight(square.astype("int32"))
    with pytest.raises(MemoryError):
        ops.PackedWeight(np.broadcast_to(np.float32(1), (2**59, 1)))
    arrays.assert_equal(take_result(y), np.nan)
