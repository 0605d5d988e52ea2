#include "python/packed_weight.h"

#include <nanobind/stl/string_view.h>

#include <new>

#include "core/errors.h"
#include "python/call.h"
#include "python/gil.h"

namespace infini::ops::python {
namespace {

constexpr const char* kDoc =
    R"(A copy of a matrix, laid out as its device's products read it.

It stands in for gemm's b and, with trans_b, for linear's weight. Later changes to the matrix
don't reach it. It never changes, so copies of it share its memory.)";

PyTypeObject* packed_type = nullptr;

void Construct(PackedWeight* self, nb::handle b, nb::handle trans_b) {
  Call call;
  Tensor matrix;
  bool transposed = false;
  Concerning("PackedWeight", [&] {
    Concerning("b", [&] { call.Read(b, matrix); });
    Concerning("trans_b", [&] { Call::Read(trans_b, transposed); });
  });
  const WithoutGil release;
  new (self) PackedWeight(matrix, transposed);
}

nb::tuple ShapeOf(const PackedWeight& weight) {
  return nb::make_tuple(weight.shape()[0], weight.shape()[1]);
}

nb::str ReprOf(const PackedWeight& weight) {
  return nb::str("PackedWeight(shape={}, dtype={!r}, trans_b={})")
      .format(ShapeOf(weight), kDataTypeToDesc.at(weight.dtype()), weight.trans_b());
}

void RefusePickling(nb::handle /*self*/) {
  RefuseType(
      "a PackedWeight can't be pickled: its layout suits this process alone, so it lives in memory "
      "only; save the matrix, and pack it after loading");
}

}  // namespace

void BindPackedWeight(nb::module_& module) {
  nb::class_<PackedWeight> type(module, "PackedWeight", kDoc, nb::is_final());
  packed_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def("__init__", Construct, nb::arg("b").none(), nb::arg("trans_b").none() = false,
           nb::sig("def __init__(self, b: Tensor, trans_b: bool = False) -> None"))
      .def_prop_ro("shape", ShapeOf, nb::sig("def shape(self) -> tuple[int, int]"),
                   "That of the matrix that it was made from.")
      .def_prop_ro(
          "dtype", [](const PackedWeight& self) { return kDataTypeToDesc.at(self.dtype()); },
          "A name, such as 'float32'.")
      .def_prop_ro("trans_b", &PackedWeight::trans_b)
      .def_prop_ro("nbytes", &PackedWeight::size_in_bytes)
      .def("__repr__", ReprOf)
      .def(
          "__copy__", [](nb::object self) { return self; },
          nb::sig("def __copy__(self) -> PackedWeight"))
      .def(
          "__deepcopy__", [](nb::object self, nb::handle /*memo*/) { return self; },
          nb::arg().none(), nb::sig("def __deepcopy__(self, memo: object, /) -> PackedWeight"))
      .def("__reduce__", RefusePickling, nb::sig("def __reduce__(self) -> typing.NoReturn"));
}

const PackedWeight* AsPackedWeight(nb::handle object) {
  const bool is_packed = Py_TYPE(object.ptr()) == packed_type && nb::inst_ready(object);
  return is_packed ? nb::inst_ptr<PackedWeight>(object) : nullptr;
}

}  // namespace infini::ops::python
