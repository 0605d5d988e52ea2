#ifndef INFINI_OPS_PYTHON_SCALARS_H_
#define INFINI_OPS_PYTHON_SCALARS_H_

// Python values as attributes.

#include <cstdint>
#include <limits>
#include <string>

#include "infini/ops/data_type.h"
#include "python/objects.h"

namespace infini::ops::python {

bool ReadBool(nb::handle object);
/// Whether it is a NumPy integer with more digits than a double is sure to hold.
bool IsLongNumpyInteger(nb::handle object);
double ReadFloat(nb::handle object);
std::string ReadString(nb::handle object);
/// PyTorch's, NumPy's, a NumPy scalar type, or a name.
DataType ReadDtype(nb::handle object);

/// Returns the bits of the value, in two's complement.
std::uint64_t ReadInteger(nb::handle object, std::int64_t lowest, std::uint64_t highest);

template <class T>
T ReadInteger(nb::handle object) {
  return static_cast<T>(
      ReadInteger(object, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_SCALARS_H_
