#include "python/call.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "core/errors.h"
#include "python/attributes.h"
#include "python/dlpack.h"
#include "python/numpy.h"
#include "python/packed_weight.h"

namespace infini::ops::python {

void Call::ReadOptions(nb::handle stream, nb::handle implementation_index) {
  if (!stream.is_none()) {
    const auto address = Concerning("stream", [&] { return ReadInteger<std::uintptr_t>(stream); });
    handle_.set_stream(std::bit_cast<void*>(address));
    has_stream_ = true;
  }
  if (!implementation_index.is_none()) {
    config_.set_implementation_index(Concerning(
        "implementation_index", [&] { return ReadInteger<std::size_t>(implementation_index); }));
  }
}

void Call::Read(nb::handle object, Tensor& tensor) {
  try {
    tensor = View(object);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    RefuseType("this ", TypeNameOf(object), " can't be read as a tensor: ", TextOf(error.value()));
  }
  on_accelerator_ |= tensor.device().type() != Device::Type::kCpu;
  elements_ += tensor.numel();
}

void Call::Read(nb::handle object, Weight& weight) {
  const PackedWeight* packed = AsPackedWeight(object);
  if (!packed) return Read(object, static_cast<Tensor&>(weight));
  weight = *packed;
  elements_ += weight.numel();
}

void Call::Read(nb::handle object, double& value) {
  const bool is_builtin = PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr());
  if (!is_builtin && IsTorchTensor(object)) torch_.RequireNoGradient(object);
  value = ReadFloat(object);
}

bool Call::IsScalar(nb::handle object) {
  if (PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr())) return true;
  if (IsNumpyArray(object) || IsTorchTensor(object)) return false;
  // The scalars of recent releases of NumPy have __dlpack__ too.
  if (!IsNumpyScalar(object) && (SpeaksDlpack(object) || HasTensorAttributes(object))) return false;
  if (PyNumber_Check(object.ptr())) return true;
  RefuseType("got ", TypeNameOf(object), "; expected a number or a tensor");
}

void Call::RefuseItem(std::size_t index, const Error& error) {
  Fail(error.kind(), "item ", index, ": ", error.what());
}

nb::handle Call::HoldItems(nb::handle object) {
  if (PyTuple_Check(object.ptr())) return object;
  if (!PyList_Check(object.ptr())) {
    RefuseType("got ", TypeNameOf(object), "; expected a list or a tuple");
  }
  return held_.emplace_back(Checked(PyList_AsTuple(object.ptr())));
}

std::optional<Tensor> Call::ViewByDlpack(nb::handle object) {
  auto exported = ExportDlpack(object, handle_.stream());
  if (!exported) return std::nullopt;
  producers_.push_back(object);
  held_.push_back(std::move(exported->capsule));
  return exported->tensor;
}

void Call::FollowTorchStream(nb::handle tensor, const Device& device) {
  if (std::exchange(follows_torch_, true)) return;
  // torch_npu holds its launches on the host until it is asked, so ours could overtake them.
  if (has_stream_ && device.type() != Device::Type::kAscend) return;
  void* current = CurrentTorchStream(tensor, device);
  if (has_stream_) return;
  handle_.set_stream(current);
  // Earlier arguments were made ready on the default stream.
  for (const nb::handle producer : std::exchange(producers_, {})) ViewByDlpack(producer);
}

Tensor Call::View(nb::handle object) {
  if (IsNumpyArray(object)) return ViewOfNumpyArray(object);
  if (IsTorchTensor(object)) {
    has_torch_tensors_ = true;
    const Tensor tensor = torch_.View(object);
    if (tensor.device().type() != Device::Type::kCpu) FollowTorchStream(object, tensor.device());
    return tensor;
  }
  RequireNoProxy(object);
  if (const auto tensor = ViewByDlpack(object)) return *tensor;
  if (HasTensorAttributes(object)) return ViewByAttributes(object);
  if (nb::object array = ArrayOfNumpyScalar(object); array.is_valid()) {
    return ViewOfNumpyArray(held_.emplace_back(std::move(array)));
  }
  if (AsPackedWeight(object)) {
    RefuseType(
        "got a PackedWeight, which serves only as the weight of a product or an embedding; "
        "expected a tensor");
  }
  RefuseType("got ", TypeNameOf(object),
             "; expected a PyTorch tensor, a NumPy array, a DLPack object on a known device, or an "
             "object with data_ptr(), shape, stride(), dtype and device");
}

bool Call::IsTiny() const {
  // A launch may block on a full queue. On the CPU, even a product or an attention over this many
  // elements takes microseconds, where getting the GIL back from a busy thread takes milliseconds.
  constexpr std::size_t kTinyElements = 8192;
  return !on_accelerator_ && elements_ <= kTinyElements;
}

void Call::NoteWrite(nb::handle object) const {
  if (!has_torch_tensors_) return;
  if (IsTorchTensor(object)) return BumpTorchVersion(object);
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) return;
  for (const nb::handle item : object) {
    if (IsTorchTensor(item)) BumpTorchVersion(item);
  }
}

}  // namespace infini::ops::python
