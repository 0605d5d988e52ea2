#include "python/attributes.h"

#include <bit>
#include <cstdint>

#include "core/errors.h"
#include "python/devices.h"
#include "python/scalars.h"

namespace infini::ops::python {
namespace {

template <class T>
Dims<T> ReadDims(const nb::object& sequence) {
  Dims<T> dims;
  dims.reserve(nb::len(sequence));
  for (const nb::handle item : sequence) dims.push_back(ReadInteger<T>(item));
  return dims;
}

}  // namespace

DataType DtypeNamed(std::string_view name) {
  for (const auto& row : detail::kDataTypeRows) {
    if (row.name == name.substr(name.rfind('.') + 1)) return row.dtype;
  }
  RefuseType("the dtype is ", name,
             "; expected an integer dtype, float16, bfloat16, float32 or float64");
}

bool HasTensorAttributes(nb::handle object) { return nb::hasattr(object, "data_ptr"); }

Tensor ViewByAttributes(nb::handle object) {
  const nb::object device = object.attr("device");
  const nb::object index = device.attr("index");
  const Device place = BuiltDevice(ReadString(nb::getattr(device, "type")),
                                   index.is_none() ? 0 : ReadInteger<int>(index));
  auto* data = std::bit_cast<void*>(Concerning(
      "data_ptr()", [&] { return ReadInteger<std::uintptr_t>(object.attr("data_ptr")()); }));
  return {data, ReadDims<Tensor::Size>(object.attr("shape")),
          DtypeNamed(TextOf(nb::getattr(object, "dtype"))), place,
          ReadDims<Tensor::Stride>(object.attr("stride")())};
}

}  // namespace infini::ops::python
