"""Tensors as users really have them."""

import ctypes
import mmap
import sys
import types

import numpy as np
import pytest
import torch
from harness import arrays, programs
from harness.devices import RawTensor
from infini import ops

pytestmark = pytest.mark.needs("cpu")


class DlpackOnly:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldDlpack(DlpackOnly):
    """From before the protocol had versions."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


class FutureDlpack(DlpackOnly):
    """Its capsule has another major version, whose fields could be anything."""

    def __init__(self, array):
        super().__init__(array)
        capsule = array.__dlpack__(max_version=(1, 0))
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        get_pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
        ctypes.c_uint32.from_address(get_pointer(capsule, b"dltensor_versioned")).value = 2
        self.__dlpack__ = lambda **keywords: capsule


def by_attributes(array):
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return RawTensor(array.ctypes.data, array.shape, strides, f"mine.{array.dtype}", index=None)


class Wrapper(torch.Tensor):
    """Like a DTensor, it has a shape, and its values are elsewhere."""

    @staticmethod
    def __new__(cls):
        return cls._make_wrapper_subclass(cls, (3,), strides=(1,), storage_offset=5)

    @classmethod
    def __torch_dispatch__(cls, *arguments):
        raise NotImplementedError


class Subclass(torch.Tensor):
    """It is asked about through Python, where a plain tensor is asked directly."""


def with_released_storage():
    view = torch.ones(1 << 20)[-3:]
    view.untyped_storage().resize_(0)
    return view


def in_torch(array):
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


@pytest.mark.smoke
@pytest.mark.parametrize("wrap", [in_torch, DlpackOnly, OldDlpack, by_attributes, np.asmatrix])
@pytest.mark.parametrize("dtype", arrays.FLOATS + arrays.INTEGERS)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_every_kind_of_tensor_is_read_and_written_in_place(wrap, dtype):
    first, out = np.arange(24).astype(dtype).reshape(4, 6)[1:, ::2], np.zeros((3, 3), dtype).T
    wrapped = [
        in_torch(array) if wrap in (DlpackOnly, OldDlpack) else array for array in (first, out)
    ]
    ops.add(wrap(wrapped[0]), first, wrap(wrapped[1]))
    np.testing.assert_array_equal(out, first + first)


@pytest.mark.parametrize("wrap", [np.asarray, DlpackOnly])
def test_read_only_arrays_are_inputs_only(wrap):
    frozen, out = np.frombuffer(np.ones(3, "float32").tobytes(), "float32"), np.zeros(3, "float32")
    ops.add(wrap(frozen), wrap(frozen), out)
    assert out.tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="add: out is read-only"):
        ops.add(out, out, wrap(frozen))
    assert frozen.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: np.ones(3, np.dtype("float32").newbyteorder()), ValueError, "byte order"),
        (lambda: np.zeros(3, "f4,i1")["f0"], ValueError, "a stride is 5 bytes"),
        (lambda: np.zeros(13, "uint8")[1:].view("float32"), ValueError, "aligned"),
        (lambda: np.ones(3, "complex64"), TypeError, "the dtype is complex64"),
        (lambda: np.ones(3, object), TypeError, "the dtype is object"),
        (lambda: np.ones(3, arrays.ml_dtypes.float8_e5m2), TypeError, "float8_e5m2"),
        (lambda: 1.0, TypeError, "got float"),
        (lambda: torch.ones(3, dtype=torch.complex64).conj(), TypeError, "complex"),
        (lambda: torch.ones(3, dtype=torch.complex64).conj().imag, ValueError, "resolve_neg"),
        (lambda: torch.ones(3).to_sparse(), ValueError, "torch.sparse_coo"),
        (lambda: torch.ones(3, device="meta"), ValueError, "'meta'; this build takes cpu"),
        (lambda: torch.ones(3, requires_grad=True), ValueError, r"torch\.no_grad\(\)"),
        (lambda: torch._efficientzerotensor(3), (ValueError, TypeError), "no memory|can't be read"),
        (lambda: torch._efficientzerotensor(8)[5:], ValueError, "no memory of its own"),
        (Wrapper, ValueError, "no memory of its own"),
        (lambda: torch._neg_view(torch.ones(3)).as_subclass(Subclass), ValueError, "resolve_neg"),
        (lambda: torch.ones(3).as_subclass(Subclass).requires_grad_(), ValueError, "requires grad"),
        (lambda: torch.nn.Parameter(torch.ones(3)), ValueError, "requires grad"),
        (with_released_storage, ValueError, "no memory of its own"),
        (lambda: FutureDlpack(np.ones(3, "float32")), TypeError, "DLPack 2; expected .* 1"),
        (lambda: np.ma.ones(3, "float32"), TypeError, "masked array"),
        (lambda: RawTensor(64, (3,), (1,), "float32", "mars"), ValueError, "this build takes"),
        (lambda: RawTensor(64, (-3,), (1,), "float32"), ValueError, "got -3"),
        (lambda: RawTensor(64, (3,), (), "float32"), ValueError, r"but strides \[\]"),
        (lambda: RawTensor("here", (3,), (1,), "float32"), TypeError, "got str; expected an int"),
        (lambda: types.SimpleNamespace(data_ptr=int), TypeError, "can't be read as a tensor"),
        (lambda: RawTensor(64, (2**40, 2**40), (0, 0), "float32"), ValueError, "overflows int64"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(make, error, message):
    out = np.zeros(3, "float32")
    with pytest.raises(error, match=f"^gelu: input.*({message})"):
        ops.gelu(make(), "none", out)
    assert not out.any()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_parameters_work_with_gradients_off(mode):
    layer, x = torch.nn.Linear(4, 3), torch.randn(2, 4)
    with mode():
        y = torch.empty(2, 3)
        ops.gemm(x, layer.weight, layer.bias, trans_b=True, y=y)
        torch.testing.assert_close(y, layer(x))


def test_an_inference_tensor_has_no_version_to_bump():
    with torch.inference_mode():
        x = torch.ones(3)
    ops.add(x, x, x)
    assert x.tolist() == [2, 2, 2]


@pytest.mark.parametrize("kind", [torch.Tensor, Subclass])
def test_autograd_notices_a_write_and_only_a_write(kind):
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3).as_subclass(kind)
    loss = (weight * saved).sum()
    ops.add(saved, saved, torch.empty(3))
    with pytest.raises(ValueError, match="approximate"):
        ops.gelu(saved, "", saved)
    loss.backward(retain_graph=True)
    ops.gelu(saved[1:], "none", saved[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


BEFORE_TORCH_2_5 = """
import torch

def increment_version(tensor, bump=torch._C._increment_version):
    assert isinstance(tensor, torch.Tensor), "it takes no tuple yet"
    assert not tensor.is_inference(), "it does not skip these yet"
    bump((tensor,))

torch._C._increment_version = torch.autograd.graph.increment_version = increment_version
Subclass = type("Subclass", (torch.Tensor,), {})
"""


def test_an_older_pytorch_works_or_is_named():
    program = """
del torch.autograd.graph.increment_version
x = torch.ones(3).as_subclass(Subclass)
try:
    ops.add(x, x, x)
except TypeError as error:
    print(error)
torch.autograd.graph.increment_version = increment_version
ops.add(x, x, x)
with torch.inference_mode():
    y = torch.ones(3).as_subclass(Subclass)
ops.add(x, x, y)
print(x._version, x.tolist(), y.tolist())
"""
    refusal, results = programs.run_python(program, BEFORE_TORCH_2_5).stdout.splitlines()
    assert refusal == f"add: input: PyTorch is {torch.__version__}; expected 2.1 or later"
    assert results == "1 [2.0, 2.0, 2.0] [4.0, 4.0, 4.0]"


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_no_gradient_is_lost_silently():
    x = torch.ones(3)
    with pytest.raises(ValueError, match="add: alpha: it requires grad"):
        ops.add(x, x, torch.tensor(2.0, requires_grad=True), x)
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(torch.ones(3), torch.ones(3))
        with pytest.raises(ValueError, match="add: other: it has a tangent"):
            ops.add(x, dual, x)
        ops.add(x, dual.detach(), x)
    assert x.tolist() == [2, 2, 2]


def test_long_disjoint_slices_with_different_steps_are_accepted():
    rows = 3_000_000
    x = np.ones((2 * rows, 4), "int8")
    ops.add(x[::2, 2:], x[::2, 2:], x[:rows, :2])
    assert x.sum() == x.size + 2 * rows


def test_empty_and_scalar_torch_tensors():
    y = torch.full((2, 3), torch.nan)
    ops.gemm(torch.empty(2, 0), torch.empty(0, 3), y)
    assert not y.any()
    x = torch.tensor(3.0)
    ops.add(x, x, x)
    assert x.item() == 6


def test_no_reference_is_kept():
    x = np.ones(3, "float32")
    tensors = [x, torch.ones(3), DlpackOnly(x), by_attributes(x)]
    before = [sys.getrefcount(tensor) for tensor in [x, *tensors]]
    for i in range(len(tensors)):
        ops.add(tensors[i], tensors[i], tensors[i])
    assert [sys.getrefcount(tensor) for tensor in [x, *tensors]] == before


def sparse_memory(count, dtype):
    """Zeros that take memory only where they are touched."""
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize), dtype)


def test_offsets_past_2_to_the_32(operator):
    if operator.device.platform != "cpu":
        pytest.skip("these views would be copied whole")
    rows = sparse_memory(2**32 + 64, "float16")
    x, out = (np.ndarray((3, 3), "float16", rows, 2 * start, (2 * 2**31, 2)) for start in (0, 16))
    x[...] = arrays.small_integers((3, 3), "float16")
    expected = np.empty((3, 3), "float16")
    for source, target in ((x.copy(), expected), (x, out)):
        operator(source, "none" if operator.name == "gelu" else source.T, target)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.big
def test_more_than_2_to_the_31_elements():
    x = np.ones(2**31 + 77, "uint8")
    x[-1] = 5
    ops.add(x, x, x)
    assert (x[:-1].min(), x[:-1].max(), x[-1]) == (2, 2, 10)


def test_numpy_s_broadcast_views_are_not_written():
    row, _ = np.broadcast_arrays(np.ones(3), np.ones((1, 3)))
    with pytest.raises(ValueError, match="out is read-only"):
        ops.add(row, row, row)
