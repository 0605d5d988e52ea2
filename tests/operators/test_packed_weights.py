"""Packed weights of floats. On a device they are plain copies, with a tensor's rules for dtypes."""

import numpy as np
import pytest
from harness import arrays, packs, references
from harness.arrays import FLOATS, bits, output, place, random, take_result
from hypothesis import given
from hypothesis import strategies as st
from infini import ops

pytest_generate_tests, on = packs.pytest_generate_tests, packs.on


@given(data=st.data())
def test_any_shape_layout_and_dtype(on, data):
    draw = data.draw
    dtypes = FLOATS if on.device.platform in ("cpu", "nvidia") else FLOATS[:-1]
    dtype, trans_b = draw(st.sampled_from(dtypes)), draw(st.booleans())
    may_mix = dtype in arrays.HALVES and on.is_cpu
    a_dtype = draw(st.sampled_from([dtype, "float32"])) if may_mix else dtype
    y_dtype = draw(st.sampled_from([a_dtype, "float32"])) if dtype in arrays.HALVES else dtype
    m = draw(st.sampled_from([1, 2, 7, 18, 19, 40, 0]))
    n = draw(st.sampled_from([1, 16, *on.sized([48, 65, 300], []), 0]))
    k = draw(st.sampled_from([1, 2, 33, *on.sized([513, 1100], []), 0]))
    batch = draw(st.sampled_from([(), (2,)]))
    a, b = random((*batch, m, k), a_dtype, 1), random((k, n), dtype, 2)
    c = random(n, y_dtype, 3) if draw(st.booleans()) else None
    packed = on.pack(place(b.T if trans_b else b, draw(arrays.layouts(2))), trans_b)

    y = output((*batch, m, n), y_dtype, draw(arrays.layouts(a.ndim)))
    flag = draw(st.sampled_from([None, trans_b]))
    on.call(ops.gemm, place(a, draw(arrays.layouts(a.ndim))), packed, c, trans_b=flag, y=y)
    references.assert_gemm(take_result(y), a, b, c)


@pytest.mark.parametrize(("dtype", "kept"), [*zip(FLOATS, FLOATS, strict=True), ("f4", "bfloat16")])
@pytest.mark.parametrize("activation", [None, "gelu"])
@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
@pytest.mark.parametrize("k", [1100, 1101])
def test_a_row_has_the_same_bits_in_any_company(isa, dtype, kept, activation, k):
    x, bias = random((70, k), dtype, 1), random(333, dtype, 3) if activation else None
    weight = ops.PackedWeight(random((333, k), kept, 2), trans_b=True)

    def run(rows, threads):
        ops.set_num_threads(threads)
        out = arrays.blank((*rows.shape[:-1], 333), dtype)
        ops.linear(rows, weight, bias, activation, out)
        return bits(out)

    alone = np.array([run(row, 1) for row in x])
    for count, threads in [(2, 2), (3, 5), (7, 3), (18, 1), (19, 2), (70, 1), (70, 64)]:
        np.testing.assert_array_equal(run(x[-count:], threads), alone[-count:])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_pack_is_the_size_of_its_weight(on, dtype):
    assert on.pack(np.ones((96, 256), dtype)).nbytes == 96 * 256 * np.dtype(dtype).itemsize
    odd = on.pack(np.ones((257, 95), dtype), trans_b=True)
    assert (tuple(odd.shape), odd.dtype, odd.trans_b) == ((257, 95), dtype, True)
    assert odd.nbytes <= (257 + 63) * 96 * np.dtype(dtype).itemsize


@pytest.mark.parametrize("dtype", FLOATS)
def test_unpacking_and_embedding_give_the_weight_back(on, dtype):
    weight, tokens = random((70, on.sized(1101, 37)), dtype), np.array([69, 0, 64, 0])
    arrays.assert_equal(on.unpacked(on.pack(weight), dtype), weight)
    packed = on.pack(weight, trans_b=True)
    widest = dtype if dtype == "float64" else on.floats()[-1]
    arrays.assert_equal(on.unpacked(packed, widest), weight)
    out = output((4, weight.shape[1]), dtype)
    on.call(ops.embedding, tokens, packed, out)
    arrays.assert_equal(take_result(out), weight[tokens])


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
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


def test_a_stack_is_a_batch(on):
    x, weights, y = random((3, 2, 9), "f4", 1), random((3, 5, 9), "f4"), output((3, 2, 5), "f4")
    packed = on.pack(weights[::-1], True)
    arrays.assert_equal(on.unpacked(packed), weights[::-1])
    on.call(ops.gemm, x, packed, y)
    references.assert_gemm(take_result(y), x, weights[::-1].mT)


def test_a_pack_is_not_read_at_alpha_zero(on):
    y = output((2, 3), "float32")
    on.call(ops.gemm, arrays.blank((2, 5), "f4"), on.pack(arrays.blank((5, 3), "f4")), alpha=0, y=y)
    arrays.assert_equal(take_result(y), 0)


def test_refusals(on):
    square, y = np.ones((4, 4), "float32"), output((4, 4), "float32")
    with pytest.raises(ValueError, match="trans_b is 1, but b was packed without trans_b"):
        on.call(ops.gemm, square, on.pack(square), trans_b=True, y=y)
    with pytest.raises(ValueError, match="trans_b is 0, but b was packed with trans_b"):
        on.call(ops.gemm, square, on.pack(square, True), trans_b=False, y=y)
    with pytest.raises(ValueError, match="weight was packed without trans_b"):
        on.call(ops.linear, square, on.pack(square), out=y)
    with pytest.raises(TypeError, match="b is float32"):
        on.call(ops.gemm, square.astype("float16"), on.pack(square), y)
    with pytest.raises(ValueError, match="inner sizes"):
        on.call(ops.gemm, square, on.pack(square[:3]), y)
    with pytest.raises(ValueError, match="expected rank 2"):
        on.pack(square[0])
    with pytest.raises(TypeError, match="b is int32"):
        on.pack(square.astype("int32"))
    with pytest.raises(MemoryError):
        on.pack(np.broadcast_to(np.float32(1), (2**59, 1)))
    arrays.assert_equal(take_result(y), np.nan)
