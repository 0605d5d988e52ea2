"""A weight that is held only as a quantised pack, and that PyTorch still takes for a tensor."""

import copy
import itertools
import weakref
from typing import Any

import torch
from infini import ops
from infini.ops.torch.lazy import Lazy
from infini.ops.torch.memory import contiguous_strides
from infini.ops.torch.replacement import FLOATS
from torch import Tensor, nn
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
# A compiled graph can hold only tensors, so it names a matrix by a tensor with its number.
MATRICES: "weakref.WeakValueDictionary[int, Matrix]" = weakref.WeakValueDictionary()
NUMBERS = itertools.count()
NO_MEMORY = "a quantised weight has no floats in memory; clone or restore it first"
# Older releases of PyTorch lack it.
forbid_access = getattr(torch._C, "_set_storage_data_ptr_access_error_msg", lambda *_: None)


class Matrix:
    """What a weight and its views share."""

    def __init__(self, pack: ops.PackedWeight, is_copy: bool) -> None:
        self.pack = pack
        # What is written to a copy that is no parameter, such as `weight.float()`, stays exact.
        self.is_copy = is_copy
        # The pack whose values a `state_dict` last got, and a weak reference to those.
        self.saved: tuple[Any, Any] = None, None

    def __str__(self) -> str:
        is_int8 = self.pack.activations == "int8"
        return f"{self.pack.format or 'float'}{' with int8 activations' * is_int8}"

    def values(self, dtype: torch.dtype) -> Tensor:
        self.pack.unpack(out := torch.empty(self.pack.shape, dtype=dtype, device="cpu"))
        return out

    def write(self, values: Tensor) -> None:
        old = self.pack
        rounding: Any = () if self.is_copy else (old.format, old.activations)
        self.pack = ops.PackedWeight(values.detach(), old.trans_b, *rounding)


def key_to(pack: ops.PackedWeight, is_copy: bool = False) -> Any:
    key: Any = torch.tensor(number := next(NUMBERS), device="cpu")
    key.matrix = MATRICES[number] = Matrix(pack, is_copy)
    return key


@torch.library.custom_op("infini_quantised::values", mutates_args=())
def values_of(key: Tensor, shape: list[int], dtype: torch.dtype) -> Tensor:
    return MATRICES[int(key)].values(dtype)


@torch.library.custom_op("infini_quantised::product", mutates_args=())
def product(x: Tensor, key: Tensor, bias: Tensor | None, width: int) -> Tensor:
    out = x.new_empty(len(x), width)
    ops.gemm(x, MATRICES[int(key)].pack, bias, None, None, None, None, out)
    return out


@torch.library.custom_op("infini_quantised::rows", mutates_args=())
def rows_of(key: Tensor, indices: Tensor, width: int, dtype: torch.dtype) -> Tensor:
    out = indices.new_empty(*indices.shape, width, dtype=dtype)
    ops.embedding(indices, MATRICES[int(key)].pack, out)
    return out


values_of.register_fake(lambda key, shape, dtype: key.new_empty(shape, dtype=dtype))
product.register_fake(lambda x, key, bias, width: x.new_empty(x.shape[0], width))
rows_of.register_fake(lambda key, at, width, dtype: at.new_empty(*at.shape, width, dtype=dtype))

# The matrix's shape and `trans_b`, then the view's size, strides and offset, and its dtype.
Layout = tuple[tuple[int, ...], bool, tuple[int, ...], tuple[int, ...], int, torch.dtype]


class Quantised(Lazy):
    """A view of a matrix. A write to it rounds the whole matrix again."""

    key: Any
    form: Layout
    is_whole: bool

    def __new__(cls, key: Tensor, form: Layout) -> "Quantised":
        shape, _, size, strides, offset, dtype = form
        self = cls._make_wrapper_subclass(
            cls, size, strides, offset, dtype=dtype, device=key.device
        )
        self.key, self.form = key, form
        if not torch.compiler.is_compiling():
            # Assigned to a plain tensor's `.data`, it would hand that a null address.
            forbid_access(self.untyped_storage()._cdata, NO_MEMORY)
        self.is_whole = (size, offset) == (shape, 0) and self.is_contiguous()
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_is_param" and hasattr(self.key, "matrix"):  # Set by `nn.Parameter`.
            self.key.matrix.is_copy = False
        super().__setattr__(name, value)

    def __tensor_flatten__(self) -> tuple[list[str], Layout]:
        return ["key"], self.form

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, Tensor], form: Layout, *_: object) -> "Quantised":
        return Quantised(inner["key"], form)

    def __repr__(self) -> str:  # type: ignore[override]
        return f"Quantised({getattr(self.key, 'matrix', '')}, size={list(self.shape)})"

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        if not isinstance(self, nn.Parameter):
            return self.value().__reduce_ex__(2)  # type: ignore[no-any-return,no-untyped-call]
        pack = self.key.matrix.pack
        return quantise, (as_floats(self), pack.trans_b, pack.format, pack.activations)

    def __deepcopy__(self, memo: dict[int, object]) -> Tensor:
        twin = Quantised(key_to(self.key.matrix.pack, is_copy=True), self.form)
        return nn.Parameter(twin, self.requires_grad) if isinstance(self, nn.Parameter) else twin

    def share_memory_(self) -> "Quantised":
        """A forked process shares the pack as it is, and any other gets a pickle."""
        return self

    def data_ptr(self) -> int:
        """Null, for programs that compare addresses and would not expect an error."""
        return 0

    def refuse_access(self, *_: object, **__: object) -> Any:
        raise TypeError(NO_MEMORY)

    # PyTorch's own would go to the address without asking whether there is one.
    __dlpack__ = apply_ = map_ = map2_ = refuse_access

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        if (value.shape, value.dtype, value.device) != (self.shape, self.dtype, self.device):
            # As in a move to a device. It becomes a plain parameter, wherever it is tied.
            torch.utils.swap_tensors(self, nn.Parameter(value, self.requires_grad))  # type: ignore[no-untyped-call]
        elif type(value) is Quantised and value.form == self.form and value.key.matrix.pack.format:
            self.key = value.key
            self.key.matrix.is_copy &= not isinstance(self, nn.Parameter)
        else:
            # An earlier `.data` keeps the old values, so that a program can put them back.
            self.key = key_to(self.key.matrix.pack, self.key.matrix.is_copy)
            self.detach().copy_(value)

    def value(self) -> Tensor:
        whole: Tensor = values_of(self.key, list(self.form[0]), self.dtype)
        return whole if self.is_whole else whole.as_strided(*self.form[2:5])

    def is_right_factor(self) -> bool:
        """Whether it is the `[K, N]` that its pack multiplies by."""
        shape, trans_b, *view, _ = self.form
        return view == [shape[::-1], (1, shape[-1]), 0] if trans_b else self.is_whole

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        kwargs, first, last = kwargs or {}, args[0], args[-1]
        if (parts := func.decompose(*args, **kwargs)) is not NotImplemented:
            return parts
        if func.is_view:
            return view_of(first, func, args[1:], kwargs)
        if func._schema.is_mutable:
            return write(func, args, kwargs)
        if func is aten._to_copy.default and (cast := first.cast(**kwargs)) is not None:
            return cast
        if func is aten.embedding.default and first.is_whole and first.form[1]:
            return rows_of(first.key, args[1], first.shape[1], first.dtype)
        is_product = func in (aten.mm.default, aten.addmm.default) and not kwargs
        if is_product and not any(type(one) is cls for one in args[:-1]) and last.is_right_factor():
            with torch.no_grad():
                return product(args[-2], last.key, first if len(args) == 3 else None, last.shape[1])
        return super().__torch_dispatch__(func, types, args, kwargs)

    def cast(self, dtype: Any = None, device: Any = None, **_: object) -> "Quantised | None":
        """A copy in another dtype, which only says what unpacking gives."""
        if (dtype or self.dtype) not in FLOATS or (device or self.device).type != "cpu":
            return None
        key = self.key
        if hasattr(key, "matrix"):
            if not key.matrix.pack.format:
                return None
            key = key_to(key.matrix.pack, is_copy=True)
        return Quantised(key, (*self.form[:5], dtype or self.dtype))


def view_of(weight: Quantised, func: Any, args: Any, kwargs: Any) -> Any:
    with _disable_current_modes():
        whole = torch.empty(weight.form[0], dtype=weight.dtype, device="meta")
        views = func(whole.as_strided(*weight.form[2:5]), *args, **kwargs)

    def wrap(view: Tensor) -> Quantised:
        if view.dtype != weight.dtype:
            raise TypeError("a quantised weight has no bits to view as another dtype")
        layout = tuple(view.shape), view.stride(), int(view.storage_offset()), view.dtype
        return Quantised(weight.key, (*weight.form[:2], *layout))

    with torch.inference_mode(weight.is_inference()):
        return tree_map_only(Tensor, wrap, views)


def write(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Runs an operator that writes on the values, and rounds those that it changed."""
    if torch.Tag.inplace_view in func.tags:
        raise TypeError(f"{func}: a quantised weight keeps its shape; restore it first")
    weights = [one for one in tree_leaves((args, kwargs)) if type(one) is Quantised]
    wholes = {one.key.matrix: one.key.matrix.values(one.dtype) for one in weights}
    before = copy.deepcopy(list(wholes.values()))
    views = {id(one): wholes[one.key.matrix].as_strided(*one.form[2:5]) for one in weights}
    args, kwargs = tree_map_only(Quantised, lambda one: views[id(one)], (args, kwargs))
    result = func(*args, **kwargs)
    for (matrix, values), old in zip(wholes.items(), before, strict=True):
        if not torch.equal(values, old):
            matrix.write(values)
    return next((one for one in weights if views[id(one)] is result), result)


def quantise(values: Tensor, trans_b: bool, format: str, activations: str) -> nn.Parameter:
    """Pickles name this function."""
    shape = tuple(values.shape)
    key = key_to(ops.PackedWeight(values.detach(), trans_b, format, activations))
    form = shape, trans_b, shape, contiguous_strides(shape), 0, values.dtype
    return nn.Parameter(Quantised(key, form), values.requires_grad)


def as_floats(weight: Quantised) -> nn.Parameter:
    with torch.inference_mode(weight.is_inference()):
        return nn.Parameter(weight.value(), weight.requires_grad)
