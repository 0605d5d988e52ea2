#ifndef INFINI_OPS_PYTHON_CALL_H_
#define INFINI_OPS_PYTHON_CALL_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "infini/ops/config.h"
#include "infini/ops/declaration.h"
#include "infini/ops/error.h"
#include "infini/ops/handle.h"
#include "infini/ops/packed_weight.h"
#include "infini/ops/tensor.h"
#include "python/scalars.h"
#include "python/torch.h"

namespace infini::ops::python {

/// One call from Python: it reads the arguments, and holds what their views depend on.
class Call {
 public:
  Call() { AdoptTorchThreadCount(); }

  /// Comes before the arguments. Either may be None.
  void ReadOptions(nb::handle stream, nb::handle implementation_index);

  void Read(nb::handle object, Tensor& tensor);
  void Read(nb::handle object, Weight& weight);
  void Read(nb::handle object, double& value);
  static void Read(nb::handle object, bool& value) { value = ReadBool(object); }
  static void Read(nb::handle object, DataType& value) { value = ReadDtype(object); }
  static void Read(nb::handle object, std::string& value) { value = ReadString(object); }
  template <std::integral T>
  static void Read(nb::handle object, T& value) {
    value = ReadInteger<T>(object);
  }

  /// None leaves the value as it is.
  template <class T>
  void Read(nb::handle object, std::optional<T>& value) {
    if (!object.is_none()) Read(object, value.emplace());
  }

  template <class T>
  void Read(nb::handle object, std::vector<T>& values) {
    const nb::handle items = HoldItems(object);
    values.resize(PyTuple_Size(items.ptr()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      try {
        Read(PyTuple_GetItem(items.ptr(), static_cast<Py_ssize_t>(i)), values[i]);
      } catch (const Error& error) {
        RefuseItem(i, error);
      }
    }
  }

  template <class Scalar>
  void Read(nb::handle object, TensorOr<Scalar>& value) {
    if (object.is_none()) return;
    value = {};
    if (!IsScalar(object)) return Read(object, value.tensor);
    if constexpr (std::integral<Scalar>) {
      // Modulo 2^64, as a tensor's are: half of all seeds are past the range of int64.
      value.scalar = static_cast<Scalar>(ReadInteger(object, INT64_MIN, UINT64_MAX));
    } else if (IsLongNumpyInteger(object)) {
      Read(object, value.tensor);
    } else {
      Read(object, value.scalar);
    }
  }

  // These hold once the arguments have been read.
  const Handle& handle() const { return handle_; }
  const Config& config() const { return config_; }
  /// Whether it is over before another thread could make use of the GIL.
  bool IsTiny() const;

  /// Tells the owner of a tensor, or of each in a list, that the call wrote it.
  void NoteWrite(nb::handle object) const;

 private:
  /// Tells a number from a tensor, and refuses what is neither.
  static bool IsScalar(nb::handle object);
  [[noreturn]] static void RefuseItem(std::size_t index, const Error& error);

  /// A list or tuple as a tuple, which no other thread can empty while the GIL is released.
  nb::handle HoldItems(nb::handle object);
  Tensor View(nb::handle object);
  std::optional<Tensor> ViewByDlpack(nb::handle object);
  /// Puts the call after PyTorch's work so far: on its current stream, unless one was given.
  void FollowTorchStream(nb::handle tensor, const Device& device);

  Handle handle_;
  Config config_;
  TorchReader torch_;
  bool has_stream_ = false;
  bool follows_torch_ = false;
  bool has_torch_tensors_ = false;
  bool on_accelerator_ = false;
  std::size_t elements_ = 0;
  std::vector<nb::handle> producers_;
  std::vector<nb::object> held_;
};

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_CALL_H_
