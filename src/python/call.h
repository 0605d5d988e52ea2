#ifndef INFINI_OPS_PYTHON_CALL_H_
#define INFINI_OPS_PYTHON_CALL_H_

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/checks.h"
#include "infini/ops/config.h"
#include "infini/ops/handle.h"
#include "infini/ops/tensor.h"
#include "python/attributes.h"
#include "python/scalars.h"

namespace infini::ops::python {

/// One call from Python: it reads the arguments, and holds what their views depend on.
class Call {
 public:
  Call() = default;
  /// Either may be None.
  Call(nb::handle stream, nb::handle implementation_index);

  void Read(nb::handle object, Tensor& tensor);
  static void Read(nb::handle object, double& value);
  template <std::integral T>
  static void Read(nb::handle object, T& value) {
    value = ReadInteger<T>(object);
  }
  static void Read(nb::handle object, DataType& value) { value = DtypeNamed(TextOf(object)); }
  static void Read(nb::handle object, std::string& value) { value = ReadString(object); }

  /// None leaves the value as it is.
  template <class T>
  void Read(nb::handle object, std::optional<T>& value) {
    if (!object.is_none()) Read(object, value.emplace());
  }

  template <class T>
  void Read(nb::handle object, std::vector<T>& values) {
    values.clear();
    for (const nb::handle item : object) Read(item, values.emplace_back());
  }

  template <class Scalar>
  void Read(nb::handle object, TensorOr<Scalar>& value) {
    if (PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()))
      return Read(object, value.scalar);
    Read(object, value.tensor);
  }

  // These hold once the arguments have been read.
  const Handle& handle() const { return handle_; }
  const Config& config() const { return config_; }
  /// Whether it is over before another thread could make use of the GIL.
  bool IsTiny() const;

  /// Tells the owner of an object that the call wrote it.
  static void NoteWrite(nb::handle object);

 private:
  Tensor View(nb::handle object);
  std::optional<Tensor> ViewByDlpack(nb::handle object);

  Handle handle_;
  Config config_;
  bool has_stream_ = false;
  bool on_accelerator_ = false;
  std::size_t largest_tensor_ = 0;
  std::vector<nb::handle> producers_;
  std::vector<nb::object> capsules_;
};

/// How the stubs spell the type of a field.
template <class T>
std::string Annotation() {
  if constexpr (std::is_same_v<T, Tensor>) {
    return "infini.ops.typing.Tensor";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "str";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::is_integral_v<T> ? "int" : "float";
  } else if constexpr (kIsTensorOr<T> || std::is_same_v<T, DataType>) {
    return "object";
  } else {
    return Annotation<typename T::value_type>() + " | None";
  }
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_CALL_H_
