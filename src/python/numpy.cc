#include "python/numpy.h"

#include <utility>

#include "core/errors.h"
#include "python/attributes.h"

namespace infini::ops::python {
namespace {

/// How an array begins in NumPy's ABI, from version 1.7 on.
struct ArrayObject {
  static constexpr unsigned kWritable = 0x400;
  /// Set on the results of `broadcast_arrays`, which NumPy too exports as read-only.
  static constexpr unsigned kWarnOnWrite = 1U << 31U;

  PyObject base;
  void* data;
  int rank;
  Py_intptr_t* shape;
  Py_intptr_t* byte_strides;
  PyObject* owner;
  PyObject* dtype;
  unsigned flags;
};

/// One of NumPy's types. It is found once the program has imported NumPy, and never released.
struct NumpyType {
  bool HasInstance(nb::handle object) {
    if (!type) type = reinterpret_cast<PyTypeObject*>(FindImported("numpy", name).release().ptr());
    return type && PyObject_TypeCheck(object.ptr(), type);
  }

  const char* name;
  PyTypeObject* type = nullptr;
};

NumpyType array_type{"ndarray"};
NumpyType scalar_type{"generic"};
NumpyType bool_type{"bool_"};
NumpyType complex_type{"complexfloating"};

DataType DtypeOf(nb::handle object) {
  // Naming a dtype takes microseconds, and NumPy has one object for each of ours.
  static PyObject* seen[std::size(detail::kDataTypeRows)] = {};
  for (const auto& row : detail::kDataTypeRows) {
    if (seen[static_cast<std::size_t>(row.dtype)] == object.ptr()) return row.dtype;
  }
  const DataType dtype = DtypeNamed(TextOf(nb::getattr(object, "name")));
  if (!nb::cast<bool>(object.attr("isnative"))) {
    RefuseValue("the byte order is not this machine's; convert with astype(dtype.newbyteorder())");
  }
  Py_XDECREF(std::exchange(seen[static_cast<std::size_t>(dtype)], Py_NewRef(object.ptr())));
  return dtype;
}

}  // namespace

bool IsNumpyArray(nb::handle object) { return array_type.HasInstance(object); }
bool IsNumpyScalar(nb::handle object) { return scalar_type.HasInstance(object); }
bool IsNumpyBool(nb::handle object) { return bool_type.HasInstance(object); }
bool IsNumpyComplex(nb::handle object) { return complex_type.HasInstance(object); }

nb::object ArrayOfNumpyScalar(nb::handle object) {
  if (!IsNumpyScalar(object)) return {};
  nb::object array = object.attr("__array__")();
  array.attr("setflags")(nb::arg("write") = false);
  return array;
}

Tensor ViewOfNumpyArray(nb::handle array) {
  if (Py_TYPE(array.ptr()) != array_type.type && nb::hasattr(array, "filled")) {
    RefuseType("it is a masked array, and masks are not applied; pass array.filled()");
  }
  const auto* fields = reinterpret_cast<const ArrayObject*>(array.ptr());
  const DataType dtype = DtypeOf(fields->dtype);
  const auto item_size = static_cast<int>(kDataTypeToSize.at(dtype));
  const Tensor::Shape shape(fields->shape, fields->rank);
  Tensor::Strides strides(fields->byte_strides, fields->rank);
  const int log2_item_size = __builtin_ctz(item_size);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && (strides[axis] & (item_size - 1)) != 0) {
      RefuseValue("a stride is ", strides[axis], " bytes; expected a multiple of the element's ",
                  item_size);
    }
    strides[axis] >>= log2_item_size;
  }
  const bool writable = (fields->flags & (ArrayObject::kWritable | ArrayObject::kWarnOnWrite)) ==
                        ArrayObject::kWritable;
  return {writable ? Tensor::Address(fields->data) : static_cast<const void*>(fields->data), shape,
          dtype, Device{}, strides};
}

}  // namespace infini::ops::python
