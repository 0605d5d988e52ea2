"""What operators take as a tensor or a dtype, for type checkers."""

from typing import Any, Protocol, TypeAlias


class SupportsDLPack(Protocol):
    """PyTorch tensors, NumPy arrays and any other DLPack producer."""

    def __dlpack_device__(self) -> Any: ...


class HasTensorAttributes(Protocol):
    """Strides count elements. `str(dtype)` ends in its name; `device` has `type` and `index`."""

    def data_ptr(self) -> int: ...

    def stride(self) -> Any: ...

    @property
    def shape(self) -> Any: ...

    @property
    def dtype(self) -> Any: ...

    @property
    def device(self) -> Any: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


class NumpyDType(Protocol):
    @property
    def isnative(self) -> bool: ...


Tensor: TypeAlias = SupportsDLPack | HasTensorAttributes
DType: TypeAlias = TorchDType | NumpyDType | type | str
"""`torch.float32`, `np.dtype("float32")`, `np.float32` or `"float32"`."""
