"""Bad input gets an error that names its cause, and nothing is written."""

import numpy as np
import pytest
from harness import arrays
from harness.arrays import ones
from harness.refusals import assert_refused, refusals
from hypothesis import given
from hypothesis import strategies as st
from infini import ops

pytestmark = pytest.mark.smoke


def full(a, b, c, y, trans_a=False, alpha=1.0):
    return a, b, c, alpha, 1.0, trans_a, False, y


A, B, Y = ones(4, 8), ones(8, 2), ones(4, 2)
HALF_A, HALF_B = A.astype("float16"), B.astype("float16")


@refusals(
    ((A, ones(9, 2), Y), ValueError, "a is [4, 8] and b is [9, 2]; the inner sizes must match"),
    (full(A, B, None, Y, True), ValueError, "a is [4, 8] (to be transposed) and b is [8, 2]"),
    (full(A, ones(9, 2), None, Y, alpha=0), ValueError, "the inner sizes must match"),
    ((ones(), B, ones(2)), ValueError, "a is []; expected rank 1 or more"),
    ((ones(7), B, ones(2)), ValueError, "a is [7] and b is [8, 2]; the inner sizes must match"),
    ((ones(8), B, ones(1, 2)), ValueError, "y is [1, 2]; expected [2]"),
    ((A, ones(), Y), ValueError, "b is []; expected at least 2 dimensions"),
    ((ones(2, 4, 8), ones(3, 8, 2), Y), ValueError, "the batch dimensions must broadcast"),
    ((A, B, ones(2, 4)), ValueError, "y is [2, 4]; expected [4, 2]"),
    ((A, B, ones(3, 4, 2)), ValueError, "y is [3, 4, 2]; expected [4, 2]"),
    (
        full(A, B, ones(4), Y),
        ValueError,
        "c is [4]; expected a shape that broadcasts to y's [4, 2]",
    ),
    (full(A, B, ones(1, 4, 2), Y), ValueError, "c is [1, 4, 2]; expected a shape"),
    ((A.astype("int32"), B, Y), TypeError, "a is int32; expected float16, bfloat16, float32 or"),
    ((A, HALF_B, Y), TypeError, "b is float16; expected float32, as a is"),
    ((A, B, Y.astype("float16")), TypeError, "y is float16; expected float32, as a is"),
    ((HALF_A, HALF_B, Y.astype("bfloat16")), TypeError, "expected float16, as a is, or float32"),
    (
        full(HALF_A, HALF_B, ones(2, dtype="float16"), Y),
        TypeError,
        "c is float16; expected float32",
    ),
    (full(A, B, None, Y, alpha="2"), TypeError, "alpha: got str; expected a number"),
    (full(A, B, None, Y, trans_a=0.5), TypeError, "trans_a: got float; expected an int"),
    (full(A, B, None, Y, trans_a=2**32), ValueError, "trans_a: got 4294967296; expected"),
    ((A, [[1.0]], Y), TypeError, "b: got list; expected a PyTorch tensor, a NumPy array"),
    ((A, None, Y), TypeError, "b: got NoneType"),
)
def test_gemm(gemm, arguments, error, message):
    assert_refused(gemm, error, message, *arguments)


@refusals(
    ((A, "erf", A.copy()), ValueError, "approximate is 'erf'; expected 'none' or 'tanh'"),
    ((A, "Tanh", A.copy()), ValueError, "approximate is 'Tanh'"),
    ((A[:0], "", A[:0]), ValueError, "approximate is ''"),
    ((A, True, A.copy()), TypeError, "approximate: got bool; expected a str"),
    ((A, "none", ones(8, 4)), ValueError, "out is [8, 4]; expected [4, 8]"),
    ((A, "none", HALF_A), TypeError, "out is float16; expected float32, as input is"),
    ((A.astype("int8"), "none", A.astype("int8")), TypeError, "input is int8; expected float16"),
)
def test_gelu(gelu, arguments, error, message):
    assert_refused(gelu, error, message, *arguments)


INTS, BOOLS = ones(3, dtype="int32"), ones(3, dtype="bool")


@refusals(
    (
        (A, B, A.copy()),
        ValueError,
        "input is [4, 8] and other is [8, 2]; the shapes must broadcast",
    ),
    ((A, A, ones(1, 4, 8)), ValueError, "out is [1, 4, 8]; expected [4, 8]"),
    ((A, HALF_A, A.copy()), TypeError, "other is float16; expected float32, as input is"),
    ((A, A, HALF_A), TypeError, "out is float16; expected float32, as input is"),
    ((BOOLS, BOOLS, BOOLS), TypeError, "input is bool; expected an integer or floating-point"),
    ((INTS, INTS, 0.5, INTS), ValueError, "alpha is 0.5; integer tensors need a whole number"),
    ((INTS, INTS, np.inf, INTS), ValueError, "alpha is inf"),
    ((INTS, INTS, np.nan, INTS), ValueError, "alpha is nan"),
    ((INTS, INTS, 2**53 + 1, INTS), ValueError, "a number that a float holds exactly"),
    ((A, A, None, A.copy()), TypeError, "alpha: got NoneType; expected a number"),
    ((ones(*[1] * 13),) * 3, ValueError, "input: a tensor has 13 dimensions; at most 12"),
)
def test_add(add, arguments, error, message):
    assert_refused(add, error, message, *arguments)


def arguments_of(operator, source, out):
    """A call with square tensors in which only `source` and `out` are of interest."""
    middle = "none" if operator.name == "gelu" else ones(*source.shape)
    return source, middle, out


@pytest.mark.parametrize("strides", [(0, 1), (1, 0), (1, 1), (3, 1), (2, 3), (-2, 3)], ids=str)
def test_an_output_that_overlaps_itself(operator, strides):
    out = np.ndarray((4, 4), "float32", ones(64), 128, [4 * stride for stride in strides])
    assert_refused(
        operator, ValueError, "overlaps itself", *arguments_of(operator, ones(4, 4), out)
    )


@pytest.mark.parametrize(
    "view",
    [lambda x: x[1:, :4], lambda x: x[:4, 1:], lambda x: x[:4, :4].T, lambda x: x[3::-1, :4]],
)
def test_an_output_that_partly_overlaps_an_input(operator, view):
    buffer = ones(5, 5)
    arguments = arguments_of(operator, buffer[:4, :4], view(buffer))
    assert_refused(operator, ValueError, "; expected separate memory", *arguments)


def test_gemm_in_place_is_for_c_alone(gemm):
    y, other = ones(4, 4), ones(4, 4)
    assert_refused(gemm, ValueError, "y overlaps a", y, other, y)
    assert_refused(gemm, ValueError, "y overlaps b", other, y, y)
    for c in (y[0], y.T, y[:, :1]):
        assert_refused(gemm, ValueError, "y overlaps c", *full(other, other, c, y))


@pytest.mark.parametrize(
    "views",
    [
        (np.s_[:4, :4], np.s_[:4, 4:]),
        (np.s_[::2, :4], np.s_[1::2, :4]),
        (np.s_[:4, ::2], np.s_[:4, 1::2]),
    ],
    ids=str,
)
def test_disjoint_views_of_one_buffer_are_accepted(operator, views):
    buffer, expected = arrays.small_integers((8, 8), "float32"), ones(4, 4)
    source, out = buffer[views[0]], buffer[views[1]]
    operator(*arguments_of(operator, source.copy(), expected))
    operator(*arguments_of(operator, source, out))
    np.testing.assert_allclose(out, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.needs("cpu")
@given(data=st.data())
def test_overlap_is_decided_exactly(data):
    """Against the sets of addresses themselves."""
    shape = data.draw(st.lists(st.integers(1, 4), min_size=1, max_size=3))
    positions, buffer = np.arange(400), ones(400)
    views, addresses = [], []
    for _ in range(2):
        start = data.draw(st.integers(190, 210))
        strides = data.draw(st.tuples(*[st.integers(-16, 16)] * len(shape)))
        for whole, found in ((buffer, views), (positions, addresses)):
            size = whole.itemsize
            found.append(
                np.ndarray(shape, whole.dtype, whole, start * size, [s * size for s in strides])
            )
    read, written = (set(view.ravel().tolist()) for view in addresses)
    in_place = np.array_equal(*addresses)
    if len(written) < views[1].size or (read & written and not in_place):
        with pytest.raises(ValueError, match="overlaps"):
            ops.gelu(views[0], "none", views[1])
    else:
        ops.gelu(views[0], "none", views[1])
        assert set(np.flatnonzero(buffer != 1).tolist()) == written
