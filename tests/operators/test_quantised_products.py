"""Products with quantised weights, with float and with int8 activations."""

import numpy as np
import pytest
from harness import arrays, packs, quantised, references
from harness.arrays import MODEL_DTYPES, bits, output, place, random, take_result
from harness.quantised import GGUF_SCALES, assert_product, exact_in_int8, gguf_blocks
from hypothesis import given, settings
from hypothesis import strategies as st
from infini import ops

pytest_generate_tests, on = packs.pytest_generate_tests, packs.on

MODES = ["float", "int8"]
each_format = pytest.mark.parametrize("name", GGUF_SCALES)
each_mode = pytest.mark.parametrize("mode", MODES)


def activations(mode, shape, dtype="float32", seed=1):
    return (exact_in_int8 if mode == "int8" else random)(shape, dtype, seed)


@each_format
@each_mode
def test_every_format(on, name, mode):
    data, values = gguf_blocks(name, on.sized(45, 13), 768)
    pack = on.from_gguf(data, name, activations=mode)
    for m in on.sized((1, 2, 7, 29, 70), (1, 9, 65)):
        x = activations(mode, (m, 768))
        assert_product(on.linear(x, pack), x, values)


@settings(max_examples=60)
@given(data=st.data())
def test_any_shape_layout_and_dtype(on, data):
    draw = data.draw
    name, mode = draw(st.sampled_from(list(GGUF_SCALES))), draw(st.sampled_from(MODES))
    m = draw(st.sampled_from([1, 3, 4, 13, *on.sized([97, 200], [65]), 0]))
    n = draw(st.sampled_from([1, 7, *on.sized([32, 33, 300], [8, 17]), 0]))
    k = draw(st.sampled_from([1, 2, on.sized(5, 3), 0])) * (
        256 if name[-2:] in ("_k", "xs") else 32
    )
    batch = draw(st.sampled_from([(), (2,)]))
    x = activations(mode, (*batch, m, k), draw(st.sampled_from(MODEL_DTYPES)))
    y_dtype = draw(st.sampled_from(MODEL_DTYPES))
    c = random(n, y_dtype, 3) if draw(st.booleans()) else None
    blocks, values = gguf_blocks(name, n, k)
    pack = on.from_gguf(place(blocks, draw(arrays.layouts(2))), name, mode)

    y = output((*batch, m, n), y_dtype, draw(arrays.layouts(x.ndim)))
    on.call(ops.gemm, place(x, draw(arrays.layouts(x.ndim))), pack, c, y=y)
    assert_product(take_result(y), x, values, c)


@pytest.mark.big
@each_mode
def test_long_rows_and_many_of_them(on, mode):
    """K is multiplied in parts, and the rows take more than one pass."""
    data, values = gguf_blocks("q4_k", 40, 16384)
    x = activations(mode, (800, 16384))
    assert_product(on.linear(x, on.from_gguf(data, "q4_k", mode)), x, values)


@pytest.mark.big
def test_more_columns_than_a_device_decodes_at_once(on):
    data, values = gguf_blocks("q4_0", 4300, 4096)
    x, bias = random((65, 4096), "float32"), random(4300, "float32", 2)
    assert_product(on.linear(x, on.from_gguf(data, "q4_0"), bias=bias), x, values, bias)


@each_format
@pytest.mark.parametrize("byte", [0x00, 0x7F, 0x80, 0xFF])
def test_extreme_codes_saturate_nothing(on, name, byte):
    data, values = gguf_blocks(name, 5, 256, byte, scales=[65504, -65504, 6e-8, 1])
    x = np.array([[127], [-127], [127], [-127], [127]], "float32").repeat(256, 1)
    x[2:, 1::2] *= -1
    for mode in MODES:
        assert_product(on.linear(x, on.from_gguf(data, name, mode)), x, values)


@pytest.mark.parametrize("name", ["q8_0", "q2_k"])
@pytest.mark.parametrize("m", [9, 65])
def test_int8_moves_no_element_by_more_than_half_a_step(on, name, m):
    """Against an identity matrix the product is the rounded activations themselves."""
    pack = on.from_groups(
        np.eye(256, dtype=np.uint8),
        np.ones((256, 8 if name == "q8_0" else 16), "float32"),
        np.zeros((256, 8 if name == "q8_0" else 16), "uint8"),
        bits=2,
        activations="int8",
    )
    x = random((m, 256), "float32") * np.logspace(-3, 3, 8, dtype="float32").repeat(32)
    largest = abs(x).reshape(m, 8, 32).max(-1).repeat(32, 1)
    moved = abs(on.linear(x, pack) - x) / largest
    assert 0.99 / 254 < moved.max() < 1.001 / 254


@each_mode
@pytest.mark.parametrize("name", ["q4_0", "q4_k", "q6_k"])
@pytest.mark.parametrize("m", [7, 65])
def test_zero_tiny_huge_and_spoilt_rows(on, name, mode, m):
    data, values = gguf_blocks(name, on.sized(20, 6), 512)
    x = activations(mode, (m, 512))
    x[0], x[1, :256] = 0, 0
    x[2] *= np.float32(2**-100)
    x[3] *= np.float32(2**100)
    x[4, 77], x[5, 500] = np.nan, -np.inf
    y = on.linear(x, on.from_gguf(data, name, mode))
    assert not np.isfinite(y[4:6]).any()
    sound = [0, 1, 2, 3, 6]
    assert_product(y[sound], x[sound], values)


@each_mode
@pytest.mark.parametrize("name", ["q4_0", "q8_0", "q5_k", "q6_k", "iq4_xs"])
def test_a_row_has_the_same_bits_in_any_company(on, name, mode):
    """On a device, more than 64 rows go through BLAS."""
    m, n, k = 110 if on.is_cpu else on.sized(64, 14), *on.sized((150, 1024), (9, 512))
    pack = on.from_gguf(gguf_blocks(name, n, k)[0], name, mode)
    x, bias = random((m, k), "float32", 1), random(n, "float32", 2)

    def run(rows, threads):
        on.set_num_threads(threads)
        return bits(on.linear(rows, pack, bias=bias, activation="silu"))

    alone = np.array([run(row, 1) for row in x])
    for count, threads in [(2, 2), (5, 3), (13, 1), (m, 1), (m, 7)]:
        np.testing.assert_array_equal(run(x[-count:], threads), alone[-count:])


@each_mode
@pytest.mark.parametrize("m", [3, 65])
def test_alpha_beta_and_an_activation(on, mode, m):
    data, values = gguf_blocks("q5_1", 50, 96)
    pack, x = on.from_gguf(data, "q5_1", mode), activations(mode, (m, 96))
    c = random((m, 50), "float32")
    y = c.copy()
    on.call(ops.gemm, x, pack, y, 0.5, -2, None, None, y)
    references.assert_gemm(y, x, values.T, c, 0.5, -2)
    np.testing.assert_array_equal(on.linear(x, pack, activation="relu"), on.linear(x, pack).clip(0))


@each_mode
def test_a_stack_of_experts_is_a_batch(on, mode):
    data, values = gguf_blocks("q4_k", 3 * 21, 256)
    pack = on.from_gguf(data.reshape(3, 21, -1), "q4_k", mode)
    values = values.reshape(3, 21, 256)
    arrays.assert_equal(on.unpacked(pack), values.astype("float32"))
    for shape in [(3, 5, 256), (2, 1, 4, 256), (2, 256)]:
        x = activations(mode, shape)
        y = output((x @ values.mT).shape, "float32")
        on.call(ops.gemm, x, pack, y)
        references.assert_gemm(take_result(y), x, values.mT)
    y = output((3, 5, 21), "float32")[::-1]
    on.call(ops.gemm, x := activations(mode, (3, 5, 256))[::-1], pack, y)
    references.assert_gemm(y, x, values.mT)


@settings(max_examples=80)
@given(data=st.data())
def test_integer_groups(on, data):
    draw = data.draw
    width, mode = draw(st.integers(2, 8)), draw(st.sampled_from(MODES))
    size, groups = draw(st.sampled_from([1, 8, 16, 32, 48, 100, 128])), draw(st.integers(1, 5))
    n, k = draw(st.sampled_from(on.sized([1, 19, 40], [1, 11]))), size * groups
    generator = np.random.default_rng(draw(st.integers(0, 99)))
    extreme = draw(st.sampled_from([None, None, 0, 2**width - 1]))
    codes = generator.integers(0, 2**width, (n, k), np.uint8)
    if extreme is not None:
        codes[...] = extreme
    scales = random((n, groups), draw(st.sampled_from(arrays.FLOATS)))
    zeros = generator.integers(0, 2**width + 1, (n, groups))
    zeros = draw(st.sampled_from([None, zeros, zeros.astype("uint8"), (zeros / 3).astype("f4")]))
    in_runs = np.arange(k) // size
    uneven = generator.integers(0, groups, k, np.int32)
    index = draw(st.sampled_from([None, in_runs, generator.permutation(in_runs), uneven]))
    group_of = in_runs if index is None else index
    values = quantised.group_values(codes, scales, zeros, width, group_of)

    codes = place(codes, draw(arrays.layouts(2)))
    pack = on.from_groups(codes, scales, zeros, width, index, mode)
    arrays.assert_within(on.unpacked(pack), values, 2e-7 * abs(values))
    m = draw(st.sampled_from([1, 6, 65]))
    if mode == "float":
        x = random((m, k), draw(st.sampled_from(MODEL_DTYPES)))
        assert_product(on.linear(x, pack), x, values)
    else:  # The zero point's share is a term of its own.
        x = exact_in_int8((m, k), order="any")
        terms = 2**width * abs(scales.astype(float))[:, group_of]
        assert_product(on.linear(x, pack), x, values, terms=terms)


@pytest.mark.parametrize(
    ("shape", "block"),
    [
        ((), None),
        ((1,), None),
        ((200,), None),
        ((200, 1), None),
        ((2, 3), None),
        ((7, 6), (30, 50)),
    ],
)
def test_fp8(on, shape, block):
    codes = random((200, 300), "uint8")
    codes[codes & 0x7F == 0x7F] = 0
    scales = np.asarray(abs(random(shape, "float32")))
    pack = on.from_fp8(codes, scales, *([block] if block else []))
    spread = np.reshape(scales, (*shape, 1, 1)[:2]).astype(float)
    if len(shape) == 2 and shape[1] > 1:
        spread = np.kron(spread, np.ones(block or (128, 128)))[:200, :300]
    values = quantised.fp8_values(codes) * spread
    arrays.assert_equal(on.unpacked(pack), values.astype("float32"))
    for m in (1, on.sized(5, 2)):
        x = random((m, 300), "bfloat16")
        assert_product(on.linear(x, pack), x, values)


def test_every_fp8_code(on):
    codes = np.arange(256, dtype=np.uint8).reshape(4, 64)
    pack = on.from_fp8(codes, np.ones((), "bfloat16"))
    arrays.assert_equal(on.unpacked(pack), quantised.fp8_values(codes))


@pytest.mark.smoke
@each_mode
def test_a_long_row(on, mode):
    """On a device, each thread takes several blocks."""
    data, values = gguf_blocks("q4_k", 5, 17 * 256)
    x = activations(mode, (2, 17 * 256))
    assert_product(on.linear(x, on.from_gguf(data, "q4_k", mode)), x, values)


@pytest.mark.parametrize("dtype", arrays.HALVES)
@pytest.mark.parametrize("kind", ["int8", "int8 with zeros", "thirds", "fp8", "fp8 blocks", "q6_k"])
def test_many_rows_of_halves_meet_unrounded_weights(on, kind, dtype):
    """Each row of the identity picks one weight, which must have all of its bits."""
    codes, scales = random((11, 256), "uint8"), random((11, 2), "float32")
    codes[codes & 0x7F == 0x7F] = 0x80 if "fp8" in kind else 0xFF
    zeros = {"int8 with zeros": codes[:, :1], "thirds": codes[:, :1] / np.float32(3)}.get(kind)
    if kind == "q6_k":
        data, values = gguf_blocks(kind, 11, 256)
        pack = on.from_gguf(data, kind)
    elif "fp8" in kind:
        scales = scales if "blocks" in kind else scales[:, :1]
        pack = on.from_fp8(codes, scales)
        values = quantised.fp8_values(codes) * scales.repeat(256 // scales.shape[1], 1)
    else:
        pack = on.from_groups(codes, scales[:, :1], zeros, 8)
        values = quantised.group_values(codes, scales, zeros, 8, np.zeros(256, int))
    x = np.eye(256, dtype=dtype)[::3]
    arrays.assert_within(on.linear(x, pack), values.T[::3], 2**-23 * abs(values.T[::3]))
