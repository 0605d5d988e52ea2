"""cutlass_scaled_mm, to the bit: its integer sums are exact, and each later step rounds once."""

import collections

import numpy as np
import pytest
from harness import arrays, elementwise, runners
from harness.arrays import MODEL_DTYPES, output, place, random, take_result
from harness.elementwise import assert_same_bits, few_examples, placed
from harness.refusals import assert_refused, refusals
from hypothesis import given
from hypothesis import strategies as st
from infini import ops

ONE = np.ones(1, "float32")
on_nvidia = pytest.mark.needs("nvidia")


@pytest.fixture
def product(cutlass_scaled_mm):
    """cuBLASLt declines some calls, so by default in its place."""
    runner = cutlass_scaled_mm
    if runner.provider != "cublaslt":
        return runner
    return runners.Runner(runner.name, runner.device, None, runner.provider)


def operands(m, n, k):
    """Of the whole range, with b as a transposed weight."""
    return random((m, k), "int8", 1), random((n, k), "int8", 2).T


def scales(shape, seed):
    return np.array(random(shape, "float32", seed) / 300)


def expected_of(a, b, scale_a, scale_b, bias, dtype):
    exact = a.astype("float64") @ b.astype("float64")
    scaled = exact.astype("float32") * scale_a.reshape(-1, 1) * scale_b.reshape(1, -1)
    return (scaled if bias is None else scaled + bias.astype("float32")).astype(dtype)


def check(product, a, b, scale_a=ONE, scale_b=ONE, bias=None, dtype="float32"):
    out = output((len(a), b.shape[1]), dtype)
    product(a, b, scale_a, scale_b, bias, dtype, out)
    arrays.assert_equal(take_result(out), expected_of(a, b, scale_a, scale_b, bias, dtype))


SIZES = [(0, 4, 16), (3, 5, 0), (1, 1, 1), (1, 52, 300), (2, 3, 31), (7, 100, 528), (17, 33, 65)]


@pytest.mark.parametrize("dtype", MODEL_DTYPES)
def test_any_size(product, dtype):
    for m, n, k in [*SIZES, (131, 36, 48), (5, 8, 4500)]:
        check(
            product,
            *operands(m, n, k),
            scales((m, 1), 3),
            scales((1, n), 4),
            random(n, dtype),
            dtype,
        )


@pytest.mark.parametrize("shape_a", [(), (1,), (1, 1), (6,), (6, 1)])
@pytest.mark.parametrize("shape_b", [(1,), (12,), (1, 12)])
def test_each_form_of_scales(product, shape_a, shape_b):
    check(product, *operands(6, 12, 32), scales(shape_a, 3), scales(shape_b, 4), None, "bfloat16")


@pytest.mark.parametrize("k", [1024, 2**17 - 16, 2**17 - 1])
def test_nothing_saturates(product, k):
    a = np.int8([-128, 127, 120, -120, -121]).repeat(k).reshape(5, k)
    check(product, a, a[:4].T)


@pytest.mark.smoke
def test_large_sums_cancel_exactly(product):
    # Sums in float32 would lose the odd terms on the way up.
    a, weight = np.full((1, 8192), 127, "int8"), np.full((4, 8192), 127, "int8")
    weight[:, 4096:], weight[:, 0] = -127, [126, 125, 0, -128]
    check(product, a, weight.T)


@few_examples
@given(data=st.data(), dtype=st.sampled_from(MODEL_DTYPES), size=st.sampled_from(SIZES))
def test_any_layout(product, data, dtype, size):
    m, n, k = size
    inputs = *operands(m, n, k), scales((m, 1), 3), scales((1, n), 4), random(n, dtype)
    out = elementwise.output(data, (m, n), dtype)
    product(*(placed(data, one) for one in inputs), dtype, out)
    arrays.assert_equal(take_result(out), expected_of(*inputs, dtype))


def test_operands_that_repeat(product):
    a, b = operands(1, 1, 32)
    check(product, np.broadcast_to(a, (3, 32)), np.broadcast_to(b, (32, 4)))


def test_a_scale_that_is_not_finite_stays_in_its_row(product):
    with np.errstate(invalid="ignore"):
        check(product, *operands(3, 8, 16), np.float32([np.nan, 1, np.inf]))


def test_on_any_number_of_threads(product):
    a, b = operands(20, 200, 512)

    def call():
        product(a, b, ONE, ONE, None, "float32", out := np.zeros((20, 200), "float32"))
        return out

    expected = expected_of(a, b, ONE, ONE, None, "float32")
    assert_same_bits(elementwise.on_any_number_of_threads(call), expected)


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_every_dot_instruction(isa):
    a, b = operands(7, 9, 1000)
    a[0], b[:, 0], b[:, 1] = -128, -128, 127
    check(ops.cutlass_scaled_mm, a, b)


@refusals(
    ({"a": np.ones((2, 4), "uint8")}, TypeError, "a is uint8; expected int8"),
    ({"b": np.ones((4, 3), "float16")}, TypeError, "b is float16; expected int8"),
    ({"b": np.ones((5, 3), "int8")}, ValueError, "a is [2, 4] and b is [5, 3]; the inner sizes"),
    (
        {"a": np.ones((2, 2**17), "int8"), "b": np.ones((2**17, 3), "int8")},
        ValueError,
        "expected at most 131071 columns",
    ),
    ({"scale_a": np.ones((1, 2), "float32")}, ValueError, "expected one element, or [2, 1]"),
    ({"scale_b": np.ones(2, "float32")}, ValueError, "expected one element, or [1, 3]"),
    ({"scale_b": np.ones(1, "float16")}, TypeError, "scale_b is float16"),
    ({"bias": np.ones(3, "float32")}, TypeError, "bias is float32; expected float16"),
    ({"bias": np.ones(2, "float16")}, ValueError, "bias is [2]; expected [3]"),
    ({"out_dtype": "bfloat16"}, TypeError, "out_dtype is bfloat16; expected float16"),
    ({"out": output((3, 2), "float16")}, ValueError, "out is [3, 2]; expected [2, 3]"),
)
def test_refusals(product, arguments, error, message):
    valid = dict(zip(("a", "b", "scale_a", "scale_b"), (*operands(2, 3, 4), ONE, ONE), strict=True))
    valid |= {"out_dtype": "float16", "out": output((2, 3), "float16")}
    assert_refused(product, error, message, **valid | arguments)


def padded_lines(values, padding, offset=0):
    return place(values, arrays.Layout((1, 1), (0, padding), (0, 1), offset))


def counted_calls(accelerator, a, b):
    """Checks the default provider's result, and counts its products and its kernels."""
    ops.Gemm.clear_cache()
    before = collections.Counter(accelerator.standin.calls())
    check(runners.Runner("cutlass_scaled_mm", accelerator, None, "the default"), a, b)
    calls = collections.Counter(accelerator.standin.calls()) - before
    ops.Gemm.clear_cache()
    return calls["cublasLtMatmul"], calls["cudaLaunchKernel"]


@on_nvidia
@pytest.mark.needs("standin")
@pytest.mark.parametrize("m", [1, 5])
def test_cublaslt_comes_first(accelerator, m):
    a, b = operands(m, 12, 48)
    assert counted_calls(accelerator, a, b) == (1, 1)
    assert counted_calls(accelerator, padded_lines(a, 16), padded_lines(b.T, 32).T) == (1, 1)


@on_nvidia
@pytest.mark.needs("standin")
def test_without_an_algorithm_our_kernel_takes_over(accelerator, monkeypatch):
    monkeypatch.setenv("STANDIN_LT_FINDS_NOTHING", "1")
    assert counted_calls(accelerator, *operands(5, 12, 48)) == (0, 1)


@on_nvidia
@pytest.mark.parametrize(
    ("n", "k", "arrange", "message"),
    [
        (12, 40, lambda a, b: (a, b), "K to be a multiple of 16"),
        (10, 48, lambda a, b: (a, b), "N one of 4"),
        (12, 48, lambda a, b: (padded_lines(a, 8), b), "aligned to 16 bytes"),
        (12, 48, lambda a, b: (a, padded_lines(b.T, 0, 4).T), "aligned to 16 bytes"),
        (16, 48, lambda a, b: (a, b.copy(order="C")), "contiguous rows in a and columns in b"),
        (12, 48, lambda a, b: (a[::-1], b), "contiguous rows"),
    ],
)
def test_what_cublaslt_declines_goes_to_our_kernel(accelerator, n, k, arrange, message):
    a, b = arrange(*operands(5, n, k))
    by_index = runners.Runner("cutlass_scaled_mm", accelerator, 1, "cublaslt")
    out = output((5, n), "float32")
    assert_refused(by_index, NotImplementedError, message, a, b, ONE, ONE, None, "float32", out)
    check(runners.Runner("cutlass_scaled_mm", accelerator, None, "the default"), a, b)


@on_nvidia
def test_more_sums_than_one_pass_takes(accelerator):
    m, n = 1030, 2**14
    runner = runners.Runner("cutlass_scaled_mm", accelerator, 1, "cublaslt")
    check(runner, *operands(m, n, 16), scales(m, 3))
