"""Making quantised weights, and reading them back."""

import gguf
import numpy as np
import pytest
from harness import arrays, packs, quantised
from harness.arrays import output, random, take_result
from harness.quantised import GGUF_SCALES, gguf_blocks
from infini import ops

pytest_generate_tests, on = packs.pytest_generate_tests, packs.on


@pytest.mark.parametrize("name", GGUF_SCALES)
@pytest.mark.parametrize("scales", [None, [65504, -65504, 6e-8, 0, -0.0]])
def test_unpacking_gives_the_values_of_the_file(on, name, scales):
    data, values = gguf_blocks(name, *on.sized((37, 1280), (13, 512)), scales=scales)
    arrays.assert_equal(on.unpacked(on.from_gguf(data, name)), values)


@pytest.mark.parametrize("dtype", arrays.FLOATS)
def test_unpacking_and_embedding_to_any_float(on, dtype):
    data, values = gguf_blocks("q6_k", 70, 512)
    if dtype not in on.floats():
        with pytest.raises(NotImplementedError, match="no true float64"):
            on.unpacked(on.from_gguf(data, "q6_k"), dtype)
        return
    pack, expected = on.from_gguf(data, "Q6_K", "int8"), values.astype("float32").astype(dtype)
    assert (pack.shape, pack.format, pack.activations) == ((70, 512), "q6_k", "int8")
    out = output((70, 512), dtype, arrays.Layout((1, -1), (0, 1), (1, 0)))
    on.call(pack.unpack, out)
    arrays.assert_equal(take_result(out), expected)

    tokens, out = np.array([[69, 0, 33], [33, 32, 31]]), output((2, 3, 512), dtype)
    on.call(ops.embedding, tokens, pack, out)
    arrays.assert_equal(take_result(out), expected[tokens])


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_a_pack_keeps_nothing_of_a_mapped_file(tmp_path):
    data, values = gguf_blocks("q4_k", 9, 256)
    (tmp_path / "weights").write_bytes(b"odd" + data.tobytes())
    mapped = np.memmap(tmp_path / "weights", np.uint8, "r", 3, data.shape)
    pack, out = ops.PackedWeight.from_gguf(mapped, "q4_k"), output(values.shape, "float32")
    (tmp_path / "weights").write_bytes(b"")
    pack.unpack(out)
    arrays.assert_equal(take_result(out), values)


@pytest.mark.parametrize("name", GGUF_SCALES)
def test_a_pack_is_the_size_of_its_blocks(on, name):
    data, _ = gguf_blocks(name, 256, 2048)
    assert data.nbytes <= on.from_gguf(data, name).nbytes <= 1.03 * data.nbytes


@pytest.mark.parametrize("width", [2, 3, 4, 8])
@pytest.mark.parametrize("size", [16, 32, 96, 128, 3072])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_a_pack_is_the_size_of_its_groups(on, width, size, has_zeros):
    scales = np.ones((256, 3072 // size), "float16")
    zeros = np.ones(scales.shape, "int32") if has_zeros else None
    pack = on.from_groups(np.zeros((256, 3072), "uint8"), scales, zeros, width)
    assert pack.nbytes <= 1.01 * (256 * 3072 * width / 8 + scales.size * (2 + has_zeros))


# The RMS error of ggml's quantisers, relative to that of the values, on the samples below.
GGML_ERRORS = {
    "q8_0": {"normal": 0.005368, "heavy": 0.008329, "uniform": 0.003773, "positive": 0.002892},
    "q4_0": {"normal": 0.08617, "heavy": 0.1275, "uniform": 0.06528, "positive": 0.04605},
    "q4_k": {"normal": 0.07146, "heavy": 0.09266, "uniform": 0.05464, "positive": 0.02211},
    "q6_k": {"normal": 0.01781, "heavy": 0.0254, "uniform": 0.01328, "positive": 0.009859},
}


def sample(kind):
    generator, shape = np.random.default_rng(0), (66, 1024)
    values = {
        "normal": generator.normal(0, 0.02, shape),
        "heavy": generator.standard_t(3, shape),
        "uniform": generator.uniform(-5, 5, shape),
        "positive": generator.uniform(1, 2, shape),
    }
    return values[kind].astype("float32")


@pytest.mark.parametrize("name", GGML_ERRORS)
@pytest.mark.parametrize("kind", GGML_ERRORS["q8_0"])
def test_quantisers_are_as_good_as_ggml(on, name, kind):
    weight = sample(kind)
    error = on.unpacked(on.pack(weight, True, name)) - weight
    assert np.linalg.norm(error) / np.linalg.norm(weight) <= 1.05 * GGML_ERRORS[name][kind]


@pytest.mark.parametrize("name", ["q8_0", "q4_0"])
def test_quantising_again_changes_next_to_nothing(on, name):
    kind = quantised.gguf_type(name)
    weight = gguf.dequantize(gguf.quantize(sample("normal"), kind), kind)
    arrays.assert_equal(on.unpacked(on.pack(weight, True, name)), weight)


@pytest.mark.parametrize("name", GGML_ERRORS)
@pytest.mark.parametrize("dtype", arrays.FLOATS)
def test_quantisers_take_any_dtype_and_layout(on, name, dtype):
    weight = arrays.small_integers((11, 512), dtype)
    weight[1], weight[2], weight[3, :300] = 0, -2, 0
    expected = on.unpacked(on.pack(weight.astype("float32"), True, name))
    arrays.assert_within(expected, weight.astype(float), 0.4)
    arrays.assert_equal(expected[1], 0)
    arrays.assert_equal(on.unpacked(on.pack(weight.T.copy(), False, name)), expected.T)


CODES, SCALES = np.zeros((4, 64), "uint8"), np.ones((4, 2), "float32")
BLOCKS, FLOATS = np.zeros((4, 36), "uint8"), np.ones((4, 64), "float32")
HUGE = np.broadcast_to(np.uint8(0), (2**40, 18 << 15))


def repeated(array, *shape):
    return np.broadcast_to(array[0, 0], shape)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (
            lambda on: on.from_gguf(BLOCKS, "iq2_s"),
            ValueError,
            "'iq2_s'; expected one of q4_0, .*mxfp4",
        ),
        (
            lambda on: on.from_gguf(BLOCKS, "q8_0"),
            ValueError,
            "36 bytes; q8_0 needs a multiple of 34",
        ),
        (lambda on: on.from_gguf(BLOCKS[0], "q4_0"), ValueError, "expected rank 2"),
        (lambda on: on.from_gguf(FLOATS, "q4_0"), TypeError, "data is float32"),
        (lambda on: on.from_gguf(BLOCKS, "q4_0", "int4"), ValueError, "activations is 'int4'"),
        (lambda on: on.from_gguf(HUGE, "q4_0"), MemoryError, "from_gguf"),
        (
            lambda on: on.from_gguf(repeated(BLOCKS, 1, 84 << 56), "q2_k"),
            ValueError,
            "overflows int64",
        ),
        (
            lambda on: on.from_groups(
                repeated(CODES, 2**50, 32), *[repeated(SCALES * 0, 2**50, 1)] * 2
            ),
            MemoryError,
            "from_groups",
        ),
        (
            lambda on: on.pack(np.float32([[3e38, -3e38] * 128]), True, "q4_k"),
            ValueError,
            "too large",
        ),
        (lambda on: on.from_groups(CODES + 16, SCALES), ValueError, "codes holds a value above 15"),
        (lambda on: on.from_groups(CODES, SCALES, bits=1), ValueError, "bits is 1"),
        (lambda on: on.from_groups(CODES, SCALES[:3]), ValueError, "scales is"),
        (lambda on: on.from_groups(CODES, FLOATS[:, :3]), ValueError, "groups that divide K"),
        (lambda on: on.from_groups(CODES, SCALES, SCALES[:, :1]), ValueError, "zeros is"),
        (lambda on: on.from_groups(CODES.view("int8"), SCALES), TypeError, "codes is int8"),
        (
            lambda on: on.from_groups(CODES, SCALES, None, 4, np.full(64, 2)),
            ValueError,
            "group_index",
        ),
        (
            lambda on: on.from_groups(CODES, SCALES, None, 4, np.full(64, -1)),
            ValueError,
            "group_index",
        ),
        (
            lambda on: on.from_groups(CODES, SCALES, None, 4, np.full(63, 0)),
            ValueError,
            "group_index",
        ),
        (lambda on: on.from_fp8(CODES, SCALES), ValueError, r"block of \[128, 128\]"),
        (lambda on: on.from_fp8(CODES, SCALES, (0, 1)), ValueError, "block is"),
        (lambda on: on.pack(FLOATS, True, "q5_0"), ValueError, "q4_0, q8_0, q4_k, q6_k$"),
        (
            lambda on: on.pack(FLOATS, True, "q4_k"),
            ValueError,
            "q4_k needs a multiple of 256",
        ),
        (lambda on: on.pack(FLOATS * np.nan, True, "q4_0"), ValueError, "NaN or infinity"),
        (lambda on: on.pack(FLOATS * 1e30, True, "q4_0"), ValueError, "too large"),
        (lambda on: on.pack(FLOATS, activations="int8"), ValueError, "needs a format"),
    ],
)
def test_bad_sources_are_refused(on, make, error, message):
    with pytest.raises(error, match=message):
        make(on)


def test_bad_uses_are_refused(on):
    pack, tokens = on.from_gguf(BLOCKS, "q4_0"), np.arange(4)
    wide, square = output((4, 64), "float32"), output((4, 4), "float32")
    with pytest.raises(TypeError, match="input is float64; expected float32, float16 or bfloat16"):
        on.call(ops.linear, FLOATS.astype(float), pack, None, square)
    with pytest.raises(ValueError, match="unpack: out is"):
        on.call(pack.unpack, square)
    with pytest.raises(TypeError, match="unpack: out is int32"):
        on.call(pack.unpack, wide.view("int32"))
    with pytest.raises(ValueError, match="read-only" if on.is_cpu else "unpack: out"):
        on.call(
            pack.unpack, np.broadcast_to(wide, wide.shape) if on.is_cpu else repeated(wide, 4, 64)
        )
    with pytest.raises(ValueError, match="a pack never changes"):
        on.call(ops.embedding, tokens, pack, None, 1.0, 2.0, False, False, wide)
    with pytest.raises(ValueError, match="packed without trans_b"):
        on.call(ops.embedding, tokens, on.pack(random((4, 64), "float32")), wide)
    arrays.assert_equal(take_result(wide), np.nan)
    arrays.assert_equal(take_result(square), np.nan)


@pytest.mark.parametrize("bad", [4, -1])
def test_a_token_out_of_range(on, bad):
    data, values = gguf_blocks("q4_0", 4, 64)
    out = output((2, 64), "float32")
    with pytest.raises(ValueError, match="rows of weight" if on.is_cpu else "a token out of range"):
        on.call(ops.embedding, np.array([3, bad]), on.from_gguf(data, "q4_0"), out)
    arrays.assert_equal(take_result(out), np.nan if on.is_cpu else values[3] * [[1], [0]])


def test_embedding_undoes_the_order_of_groups(on):
    codes, scales = random((9, 70), "uint8") >> 5, random((9, 3), "float16")
    index, tokens = np.arange(70) % 3, np.array([8, 0, 8], "int32")
    out = output((3, 70), "float32")
    on.call(ops.embedding, tokens, on.from_groups(codes, scales, None, 3, index), out)
    expected = quantised.group_values(codes, scales, None, 3, index)[tokens]
    arrays.assert_equal(take_result(out), expected)
