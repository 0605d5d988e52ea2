"""Convolutions on every device, against PyTorch in float64."""

import ctypes
import itertools
import mmap

import numpy as np
import pytest
import torch
from harness import arrays, elementwise
from harness.arrays import FLOATS, ones, output, place, random, take_result
from harness.refusals import assert_refused, refusals
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


def exactly(x, weight, bias, *settings):
    wide = [None if t is None else torch.tensor(t.astype("float64")) for t in (x, weight, bias)]
    return getattr(torch, f"conv{x.ndim - 2}d")(*wide, *settings).numpy()


def check(call, x, weight, bias, settings, lay_out=place):
    """`call` takes the arguments of `conv2d`."""
    expected = exactly(x, weight, bias, *settings)
    sizes = exactly(abs(x), abs(weight), None if bias is None else abs(bias), *settings)
    out = lay_out(arrays.blank(expected.shape, x.dtype))
    call(lay_out(x), lay_out(weight), None if bias is None else lay_out(bias), *settings, out)
    result = take_result(out)
    sums_error = (2 + weight[0].size ** 0.5) * arrays.compute_epsilon(x.dtype) * sizes
    arrays.assert_within(result, expected, sums_error + arrays.rounding_error(expected, x.dtype))
    return result


def check_drawn(data, runner, rank, call=None, names=("same", "valid")):
    def per_axis(*choices):
        return [data.draw(st.sampled_from(choices)) for _ in range(rank)]

    dtype = data.draw(elementwise.dtypes(runner, FLOATS))
    groups, inputs, outputs = (
        data.draw(st.sampled_from(c)) for c in ([1, 3], [1, 2, 5], [7, 1, 2])
    )
    taps, dilation = per_axis(3, 1, 2), per_axis(1, 2)
    padding = data.draw(st.sampled_from([per_axis(1, 0, 4), per_axis(0), *names]))
    stride = [1] * rank if padding == "same" else per_axis(1, 1, 2, 3)
    spare = [*per_axis(2, 0, 1)[1:], data.draw(st.sampled_from([20, 0, 7, 37]))]
    sizes = [d * (t - 1) + 1 + s for d, t, s in zip(dilation, taps, spare, strict=True)]
    x = random((data.draw(st.integers(1, 2)), groups * inputs, *sizes), dtype)
    weight = random((groups * outputs, inputs, *taps), dtype, 1)
    bias = random(groups * outputs, dtype, 2) if data.draw(st.booleans()) else None
    settings = (stride, padding, dilation, groups)
    check(call or runner, x, weight, bias, settings, lambda t: elementwise.placed(data, t))


@given(data=st.data())
def test_conv1d(conv1d, data):
    check_drawn(data, conv1d, 1)


@settings(max_examples=60)
@given(data=st.data())
def test_conv2d(conv2d, data):
    check_drawn(data, conv2d, 2)


@elementwise.few_examples
@given(data=st.data())
def test_conv3d(conv3d, data):
    check_drawn(data, conv3d, 3)


@elementwise.few_examples
@given(data=st.data(), rank=st.integers(1, 3))
def test_convolution(convolution, data, rank):
    def call(*arguments):
        convolution(*arguments[:-2], False, [0] * rank, *arguments[-2:])

    check_drawn(data, convolution, rank, call, names=())


@elementwise.few_examples
@given(data=st.data(), rank=st.integers(1, 2))
def test_conv_infinilm_takes_padding_first(conv_infinilm, data, rank):
    def call(x, weight, bias, stride, padding, *rest):
        conv_infinilm(x, weight, bias, padding, stride, *rest)

    check_drawn(data, conv_infinilm, rank, call, names=())


@pytest.mark.big
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("x", "weight", "settings"),
    [
        ((1, 80, 1, 1500), (100, 80, 1, 3), ([1, 2], [0, 1], [1, 1], 1)),
        ((2, 3, 64, 80), (300, 3, 16, 16), ([16, 16], [0, 0], [1, 1], 1)),
        ((1, 130, 29, 31), (70, 130, 3, 3), ([1, 1], "same", [1, 1], 1)),
        ((1, 200, 7, 7), (2100, 200, 3, 3), ([1, 1], [1, 1], [1, 1], 1)),
        ((2, 40, 1, 2500), (40, 1, 1, 4), ([1, 1], [0, 3], [1, 1], 40)),
        ((2, 32, 180, 200), (4, 32, 3, 3), ([1, 1], [1, 1], [1, 1], 1)),
    ],
)
def test_layers_of_many_blocks(conv2d, dtype, x, weight, settings):
    operands = random(x, dtype), random(weight, dtype, 1), random(weight[0], dtype, 2)
    result = check(conv2d, *operands, settings)
    if conv2d.provider == "native":

        def again():
            out = np.empty_like(result)
            conv2d(*operands, *settings, out)
            return out

        elementwise.on_any_number_of_threads(again)


@pytest.mark.parametrize("outputs", [1, 4])
def test_nan_reaches_only_the_outputs_that_read_it(conv2d, outputs):
    x = random((1, 2, 6, 11), "float32")
    x[0, 1, 2, -1] = np.nan
    weight = random((outputs, 2, 3, 3), "float32")
    assert (
        np.isnan(check(conv2d, x, weight, None, ([1, 1], [1, 1], [1, 1], 1))).sum() == 6 * outputs
    )


def between_unreadable_pages(values, at_the_end):
    """A copy that touches a page which nothing may read."""
    pages = -(-values.nbytes // mmap.PAGESIZE)
    memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * mmap.PAGESIZE), np.uint8)
    for guard in (memory[: mmap.PAGESIZE], memory[-mmap.PAGESIZE :]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), guard.size, 0) == 0
    start = len(memory) - mmap.PAGESIZE - values.nbytes if at_the_end else mmap.PAGESIZE
    copy = np.ndarray(values.shape, values.dtype, memory, start)
    copy[...] = values
    return copy


@pytest.mark.needs("cpu")
@pytest.mark.parametrize("outputs", [1, 4])
@pytest.mark.parametrize("at_the_end", [False, True])
def test_nothing_around_the_input_is_read(conv2d, outputs, at_the_end):
    weight = random((outputs, 2, 3, 3), "float32")
    for height, width, stride, padding in itertools.product([1, 3], range(3, 24), [1, 2], [0, 1]):
        x = random((1, 2, height + 2 - 2 * padding, width - padding), "float32")
        settings = [stride] * 2, [padding] * 2, [1, 1], 1
        expected = exactly(x, weight, None, *settings)
        out = np.empty(expected.shape, "float32")
        conv2d(between_unreadable_pages(x, at_the_end), weight, None, *settings, out)
        arrays.assert_within(out, expected, 1e-5)


@pytest.mark.parametrize("outputs", [1, 4])
@pytest.mark.parametrize("dilation", [700, 2**20])
def test_taps_far_apart(conv1d, outputs, dilation):
    x, weight = random((1, 1, 1500), "float32"), random((outputs, 1, 3), "float32")
    check(conv1d, x, weight, None, ([1], "same", [dilation], 1))


@pytest.mark.parametrize("shape", [(2, 0, 5), (2, 3, 0), (0, 3, 5)])
def test_an_empty_input_leaves_the_bias(conv1d, shape):
    bias = random(4, "float32")
    out = output((shape[0], 4, shape[2] + 2), "float32")
    conv1d(
        random(shape, "float32"), random((4, shape[1], 3), "float32"), bias, [1], [2], [1], 1, out
    )
    arrays.assert_equal(take_result(out), bias[:, None])


def valid_call():
    tensors = {"input": ones(1, 4, 9), "weight": ones(6, 2, 3), "bias": None, "out": ones(1, 6, 7)}
    return {**tensors, "stride": [1], "padding": [0], "dilation": [1], "groups": 2}


@refusals(
    ({"input": ones(4, 9)}, ValueError, "input is [4, 9]; expected rank 3"),
    ({"input": ones(1, 4, 9, dtype="int32")}, TypeError, "input is int32"),
    ({"weight": ones(6, 2, 3, dtype="float16")}, TypeError, "weight is float16"),
    ({"weight": ones(6, 4, 3)}, ValueError, "expected 2 channels"),
    ({"weight": ones(6, 2, 0)}, ValueError, "expected spatial sizes of 1 to"),
    ({"bias": ones(3)}, ValueError, "bias is [3]; expected [6]"),
    ({"groups": 0}, ValueError, "groups is 0"),
    ({"groups": 4}, ValueError, "groups is 4"),
    ({"stride": [0]}, ValueError, "stride is [0]"),
    ({"stride": [1, 1]}, ValueError, "stride is [1, 1]"),
    ({"dilation": [2**62]}, ValueError, "dilation is [4611686018427387904]"),
    ({"dilation": [5]}, ValueError, "the dilated kernel must fit"),
    ({"padding": [-1]}, ValueError, "padding is [-1]"),
    ({"padding": "full"}, ValueError, "padding is 'full'"),
    ({"padding": "same", "stride": [2]}, ValueError, "expected ones, since padding is 'same'"),
    ({"padding": 1}, TypeError, "padding"),
    ({"out": ones(1, 6, 9)}, ValueError, "out is [1, 6, 9]; expected [1, 6, 7]"),
)
def test_what_conv1d_refuses(conv1d, arguments, error, message):
    assert_refused(conv1d, error, message, **valid_call() | arguments)


def test_a_transposed_convolution_is_refused(convolution):
    for transposed, zeros, message in [
        (True, 0, "transposed is true"),
        (False, 1, "expected zeros"),
    ]:
        extra = {"transposed": transposed, "output_padding": [zeros]}
        assert_refused(convolution, ValueError, message, **valid_call(), **extra)
