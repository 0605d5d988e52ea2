"""moe_wna16_gemm, against float64."""

import dataclasses

import numpy as np
import pytest
from harness import arrays, elementwise
from harness.arrays import MODEL_DTYPES, output, place, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused, assert_refused_or_flagged, refusals
from harness.routes import aligned, random_ids
from hypothesis import given
from hypothesis import strategies as st

BLOCKS = ("sorted_token_ids", "expert_ids", "num_tokens_post_pad")


def packed(codes, bit, axis):
    if bit == 8:
        return codes
    codes = np.moveaxis(codes, axis, 0)
    high = np.zeros_like(codes[::2])
    high[: len(codes) // 2] = codes[1::2]
    return np.moveaxis(codes[::2] | high << 4, 0, axis).copy()


@dataclasses.dataclass
class Layer:
    """Codes and zeros take their whole range, and some routes have no expert."""

    dtype: str = "float16"
    bit: int = 4
    tokens: int = 5
    n: int = 24
    k: int = 64
    group_size: int = 32
    block_size: int = 4
    has_zeros: bool = True
    has_weights: bool = True
    experts: int = 3
    topk: int = 2

    def __post_init__(self):
        groups = (self.experts, self.n, max(self.k // self.group_size, 1))
        self.x = random((self.tokens, self.k), self.dtype)
        self.codes = random((self.experts, self.n, self.k), "uint8", 1) >> 8 - self.bit
        self.zeros = random(groups, "uint8", 2) >> 8 - self.bit
        self.scales = (random(groups, "float32", 3) / 2**self.bit).astype(self.dtype)
        self.ids = random_ids((self.tokens, self.topk), self.experts)
        self.weights = random(self.ids.shape, "float32", 4)

    def arguments(self):
        return {
            "input": self.x,
            "b_qweight": packed(self.codes, self.bit, 2),
            "b_scales": self.scales,
            "b_qzeros": packed(self.zeros, self.bit, 1) if self.has_zeros else None,
            "topk_weights": self.weights if self.has_weights else None,
            **dict(zip(BLOCKS, aligned(self.ids, self.experts, self.block_size), strict=True)),
            "top_k": self.topk,
            "block_size_m": self.block_size,
            "block_size_n": 32,
            "block_size_k": 32,
            "bit": self.bit,
            "output": arrays.blank((self.tokens, self.topk, self.n), self.dtype),
        }

    def run(self, gemm, put=place, **changes):
        arguments = {
            name: put(one) if isinstance(one, np.ndarray) else one
            for name, one in (self.arguments() | changes).items()
        }
        gemm(**arguments)
        return take_result(arguments["output"])

    def assert_result(self, out):
        def spread(groups):
            return groups.astype("float64").repeat(self.group_size, 2)[..., : self.k]

        zeros = spread(self.zeros) if self.has_zeros else 2.0 ** (self.bit - 1)
        matrices = ((self.codes - zeros) * spread(self.scales))[self.ids]
        terms = matrices * self.x.astype("float64")[:, None, None]
        terms *= self.weights[..., None, None] if self.has_weights else 1
        terms[self.ids < 0] = 0
        expected = terms.sum(-1)
        computing = 4 * arrays.compute_epsilon(self.dtype) * np.abs(terms).sum(-1)
        arrays.assert_within(out, expected, computing + arrays.rounding_error(expected, self.dtype))

    def check(self, gemm, put=place, **changes):
        self.assert_result(self.run(gemm, put, **changes))


@pytest.mark.parametrize("bit", [4, 8])
@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_every_group_size(moe_wna16_gemm, dtype, bit):
    for turn, group_size in enumerate([4, 8, 16, 32, 64, 128, 3, 384]):
        options = {"has_zeros": turn % 3 > 0, "has_weights": turn % 2 > 0}
        Layer(dtype, bit, k=384, group_size=group_size, **options).check(moe_wna16_gemm)


@pytest.mark.parametrize("bit", [4, 8])
@pytest.mark.parametrize(
    "sizes",
    [
        {"tokens": 0},
        {"k": 0},
        {"tokens": 1, "n": 1, "k": 2, "group_size": 1},
        {"tokens": 1, "n": 131, "k": 2304, "group_size": 96, "topk": 3},
        {"tokens": 9, "n": 7, "k": 1100, "group_size": 44, "block_size": 1},
        {"tokens": 90, "n": 37, "block_size": 40, "experts": 2},
        {"tokens": 3, "block_size": 64},
    ],
    ids=lambda sizes: "-".join(map(str, sizes.values())),
)
def test_any_size(moe_wna16_gemm, bit, sizes):
    Layer("float32", bit, **sizes).check(moe_wna16_gemm)


@pytest.mark.parametrize("bit", [4, 8])
def test_codes_at_their_extremes(moe_wna16_gemm, bit):
    layer = Layer("bfloat16", bit, k=256, group_size=128)
    layer.x[:], layer.scales[:], layer.weights[:] = 1, 1, 1
    layer.codes[:, ::2], layer.zeros[:, ::2] = 2**bit - 1, 0
    layer.codes[:, 1::2], layer.zeros[:, 1::2] = 0, 2**bit - 1
    expected = (layer.ids >= 0)[..., None] * np.resize([256, -256], layer.n) * (2**bit - 1)
    arrays.assert_equal(layer.run(moe_wna16_gemm), expected)


@few_examples
@given(data=st.data(), dtype=st.sampled_from(MODEL_DTYPES), bit=st.sampled_from([4, 8]))
def test_any_layout(moe_wna16_gemm, data, dtype, bit):
    Layer(dtype, bit, n=9).check(moe_wna16_gemm, lambda one: placed(data, one))


def test_what_no_route_reaches_is_not_read(moe_wna16_gemm):
    layer = Layer()
    layer.ids[layer.ids == 1], layer.ids[0] = -1, -1
    layer.scales[1], layer.x[0], layer.weights[layer.ids < 0] = np.nan, np.nan, np.nan
    layer.check(moe_wna16_gemm)


@pytest.mark.smoke
@pytest.mark.parametrize("size", [3, 20])
def test_blocks_that_end_early_or_are_ignored(moe_wna16_gemm, size):
    layer = Layer(block_size=size)
    blocks = np.full((4, size), 10, "int32")
    # One ends before its last route, one has no expert, and one lies past the total.
    blocks[0, [0, -1]], blocks[1, 0], blocks[2, :2], blocks[3, 0] = [7, 1], 2, [9, 0], 3
    routing = blocks.ravel(), np.int32([2, -1, 0, 1]), np.int32([3 * size])
    layer.ids[:] = -1
    layer.ids.flat[[7, 9, 0]] = 2, 0, 0
    layer.check(moe_wna16_gemm, **dict(zip(BLOCKS, routing, strict=True)))


@pytest.mark.parametrize("bit", [4, 8])
def test_a_route_s_bits_depend_on_no_other(moe_wna16_gemm, bit):
    layer = Layer("float32", bit, tokens=20, n=70, k=1280, group_size=128)
    layer.ids[0] = 0, 1
    layer.assert_result(together := layer.run(moe_wna16_gemm))
    if moe_wna16_gemm.provider == "native":
        layer.ids[1:] = -1
        alone = elementwise.on_any_number_of_threads(lambda: layer.run(moe_wna16_gemm))
        assert_same_bits(alone[0], together[0])


@refusals(
    ({"bit": 2}, ValueError, "bit is 2; expected 4 or 8"),
    ({"bit": 8}, ValueError, "expected 64 codes of 8 bits in each row"),
    ({"input": np.ones((5, 64))}, TypeError, "input is float64"),
    ({"b_qweight": np.ones((3, 24, 32), "int8")}, TypeError, "b_qweight is int8"),
    ({"b_scales": np.ones((3, 24, 2), "float32")}, TypeError, "b_scales is float32"),
    ({"b_scales": np.ones((3, 24, 3), "float16")}, ValueError, "groups that divide the 64"),
    ({"b_scales": np.ones((2, 24, 2), "float16")}, ValueError, "expected [3, 24, 2]"),
    ({"b_qzeros": np.ones((3, 24, 1), "uint8")}, ValueError, "expected [3, 12, 2]"),
    ({"topk_weights": np.ones((5, 1), "float32")}, ValueError, "topk_weights is [5, 1]"),
    ({"expert_ids": np.ones(5, "int64")}, TypeError, "expert_ids is int64"),
    ({"num_tokens_post_pad": np.int32([4, 4])}, ValueError, "expected one element"),
    ({"block_size_m": 0}, ValueError, "block_size_m is 0"),
    ({"output": output((10, 24), "float16")}, ValueError, "is [10, 24]; expected [5, 2, 24]"),
)
def test_refusals(moe_wna16_gemm, arguments, error, message):
    assert_refused(moe_wna16_gemm, error, message, **Layer().arguments() | arguments)


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("expert_ids", 3, "an expert id"),
        ("expert_ids", -2, "an expert id"),
        ("sorted_token_ids", -1, "a negative route"),
        ("num_tokens_post_pad", -1, "num_tokens_post_pad"),
        ("num_tokens_post_pad", 20, "num_tokens_post_pad"),
    ],
)
def test_blocks_that_are_out_of_range(moe_wna16_gemm, name, bad, cause):
    arguments = Layer().arguments()
    arguments[name][0] = bad
    assert_refused_or_flagged(moe_wna16_gemm, f"{name} holds {bad}", cause, **arguments)
