"""Each row of the table of element-wise maths, against PyTorch's function of that name."""

import ml_dtypes
import numpy as np
import pytest
import torch
from harness import arrays, elementwise
from harness.arrays import FLOATS, HALVES, INTEGERS, output, place, take_result
from harness.refusals import assert_refused
from infini import ops


def of_pytorch(name, x):
    function = getattr(torch, name, None) or getattr(torch.nn.functional, name)
    return function(torch.from_numpy(x)).numpy()


def exactly(name, x):
    """PyTorch's float64, but for the four functions in which it overflows on the way."""
    if name in ("cosh", "sinh"):
        return getattr(np, name)(x)
    is_huge = np.isfinite(x) & (np.abs(x) > 2**53)
    if name == "hardswish":
        return np.where(is_huge, np.maximum(x, 0), of_pytorch(name, x))
    return np.where(is_huge & (name == "sinc"), 0, of_pytorch(name, x))


def takes_integers(name):
    try:
        return of_pytorch(name, np.ones(1, "int32")).dtype == "int32" and name != "reciprocal"
    except RuntimeError:
        return False


def whole_range(dtype, count):
    info = ml_dtypes.finfo(dtype)
    edges = [0, 0.5, 1, 1.5, 2.5, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
    if dtype in HALVES:
        spread = np.arange(0, 32768, max(32768 // count, 1) | 1, dtype=np.uint16).view(dtype)
    else:
        reach = 1.2 * np.log(float(info.max))
        sizes = 2.0 ** np.linspace(info.minexp - info.nmant, info.maxexp - 0.01, count // 4)
        near_one = 1 + np.geomspace(float(info.eps), 0.5, 50) * [[1], [-1]]
        lines = [np.linspace(0, end, count // 3) for end in (4, reach)]
        spread = np.concatenate([sizes, near_one.ravel(), *lines]).astype(dtype)
    x = np.concatenate([np.array(edges, "float64").astype(dtype), spread])
    return np.concatenate([np.ones(7, dtype), x, -x, arrays.blank(1, dtype)])


def computed(runner, x, layout=None):
    out = output(x.shape, x.dtype, layout)
    runner(place(x, layout), out)
    return take_result(out)


def assert_accurate(name, x, result):
    """Within four units in the last place of the compute type, and then one rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        exact = exactly(name, x.astype("float64"))
        rounded = exact.astype(x.dtype).astype("float64")
        epsilon = arrays.compute_epsilon(x.dtype)
        least = float(np.finfo("float64" if x.dtype == "float64" else "float32").smallest_subnormal)
        error = 4 * (epsilon * np.abs(exact) + least) + arrays.rounding_error(exact, x.dtype)
        # PyTorch rounds pi * x, which moves the zeros.
        error += epsilon * (name == "sinc")
    arrays.assert_within(result, np.where(np.isinf(rounded), rounded, exact), error)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_over_the_whole_range(maths, dtype):
    x = whole_range(dtype, 600 if maths.device.is_slow else 32768)
    if maths.limits.overflows_early:
        with np.errstate(over="ignore", invalid="ignore"):
            wide = x.astype("float64")
            size = np.fmax(np.abs(wide), np.abs(exactly(maths.name, wide)))
        largest = float(ml_dtypes.finfo(dtype).max)
        x = x[~((size > largest / 8) & (size <= largest))]
    # In whole vectors, and with a tail.
    for count in (len(x) // 8 * 8, 13):
        assert_accurate(maths.name, x[-count:], computed(maths, x[-count:]))


def test_integers_wrap_or_are_refused(maths):
    for dtype in INTEGERS:
        info = np.iinfo(dtype)
        x = np.array([info.min, info.max, 0, 1, *arrays.random(70, dtype)], dtype)
        if not takes_integers(maths.name):
            assert_refused(maths, TypeError, f"input is {dtype}", x, x.copy())
            continue
        # PyTorch lacks most unsigned dtypes. Only the sign tells these from signed ones.
        expected = of_pytorch(maths.name, x.astype("int64")).astype(dtype)
        if info.min == 0 and maths.name in ("abs", "absolute", "sgn", "sign"):
            expected = x if "abs" in maths.name else (x > 0).astype(dtype)
        np.testing.assert_array_equal(computed(maths, x), expected)


def test_layouts_and_refusals(maths):
    x = np.abs(arrays.random((3, 44), "float32"))
    expected = computed(maths, x)
    strided = computed(maths, x, arrays.Layout((-1, 2), (1, 0), (1, 0), 1))
    in_place = x.copy()
    maths(in_place, in_place)
    for result in (strided, in_place):
        assert_accurate(maths.name, x, result)
        if not maths.limits.bits_follow_layout:
            elementwise.assert_same_bits(result, expected)
    maths(x[:0], x[:0].copy())
    assert_refused(maths, TypeError, "input is bool", x > 0, x > 0)
    assert_refused(maths, TypeError, "out is float16; expected float32", x, x.astype("float16"))
    assert_refused(maths, ValueError, "out overlaps input", x[0, 1:], x[0, :-1])


def test_a_star_import_leaves_the_builtins():
    assert not {"abs", "round"} & set(ops.__all__)
