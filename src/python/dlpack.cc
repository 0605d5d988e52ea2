#include "python/dlpack.h"

#include <cstdint>
#include <string_view>

#include "core/errors.h"
#include "python/devices.h"
#include "python/scalars.h"

namespace infini::ops::python {
namespace {

std::string_view DeviceName(int dlpack_device_type) {
  switch (dlpack_device_type) {
    case kDLCPU:
    case kDLCUDAHost:
    case kDLROCMHost:
      return "cpu";
    case kDLCUDA:
    case kDLCUDAManaged:
      return "cuda";
    default:
      return {};
  }
}

Device DeviceOf(const DLDevice& device) {
  static const bool has_cpu = FindBuiltDevice("cpu").has_value();
  if (device.device_type == kDLCPU && has_cpu) return {};
  return BuiltDevice(DeviceName(device.device_type), device.device_id);
}

DataType DtypeOf(const DLDataType& dtype) {
  struct Row {
    DLDataTypeCode code;
    DataType dtype;
  };
  static constexpr Row kRows[] = {
      {kDLFloat, DataType::kFloat32}, {kDLBfloat, DataType::kBFloat16},
      {kDLFloat, DataType::kFloat16}, {kDLFloat, DataType::kFloat64},
      {kDLInt, DataType::kInt8},      {kDLInt, DataType::kInt16},
      {kDLInt, DataType::kInt32},     {kDLInt, DataType::kInt64},
      {kDLUInt, DataType::kUInt8},    {kDLUInt, DataType::kUInt16},
      {kDLUInt, DataType::kUInt32},   {kDLUInt, DataType::kUInt64},
      {kDLBool, DataType::kBool},
  };
  for (const Row& row : kRows) {
    if (row.code == dtype.code && kDataTypeToSize.at(row.dtype) * 8 == dtype.bits &&
        dtype.lanes == 1) {
      return row.dtype;
    }
  }
  if (dtype.bits == 8 && dtype.lanes == 1) {
    RefuseType("the dtype is an 8-bit float; expected its bits, as from view(torch.uint8)");
  }
  RefuseType("the dtype is ", dtype.code == kDLComplex ? "complex, " : "", "DLPack's type ",
             int{dtype.code}, " with ", dtype.bits * dtype.lanes,
             " bits; expected an integer dtype, float16, bfloat16, float32 or float64");
}

nb::object RequestCapsule(nb::handle object, void* stream) {
  const nb::object method = object.attr("__dlpack__");
  const nb::dict keywords;
  if (stream) keywords["stream"] = reinterpret_cast<std::uintptr_t>(stream);
  try {
    return method(nb::arg("max_version") = nb::make_tuple(DLPACK_MAJOR_VERSION, 0), **keywords);
  } catch (const nb::python_error& error) {
    // The protocol's way of saying that the producer predates versions.
    if (!error.matches(PyExc_TypeError)) throw;
    return method(**keywords);
  }
}

}  // namespace

bool IsKnownDevice(int dlpack_device_type) { return !DeviceName(dlpack_device_type).empty(); }

Tensor ViewOf(const DLTensor& tensor, bool read_only) {
  void* data = tensor.data ? static_cast<char*>(tensor.data) + tensor.byte_offset : nullptr;
  const Tensor::Address address =
      read_only ? Tensor::Address(static_cast<const void*>(data)) : data;
  const Device device = DeviceOf(tensor.device);
  const Tensor::Shape shape(tensor.shape, tensor.ndim);
  if (!tensor.strides) return {address, shape, DtypeOf(tensor.dtype), device};
  return {address, shape, DtypeOf(tensor.dtype), device,
          Tensor::Strides(tensor.strides, tensor.ndim)};
}

bool SpeaksDlpack(nb::handle object) { return nb::hasattr(object, "__dlpack__"); }

std::optional<DlpackExport> ExportDlpack(nb::handle object, void* stream) {
  if (!SpeaksDlpack(object)) return std::nullopt;
  const nb::object device_type = object.attr("__dlpack_device__")()[0];
  const std::string_view device = DeviceName(ReadInteger<int>(device_type));
  if (device.empty()) return std::nullopt;

  // Left unconsumed, a capsule releases its tensor when it dies.
  const nb::object capsule = RequestCapsule(object, device == "cpu" ? nullptr : stream);
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) {
    const auto* legacy =
        static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
    return DlpackExport{ViewOf(legacy->dl_tensor, false), capsule};
  }
  const auto* managed = static_cast<DLManagedTensorVersioned*>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (!managed) throw nb::python_error();
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    RefuseType("it speaks DLPack ", managed->version.major, "; expected major version ",
               DLPACK_MAJOR_VERSION);
  }
  // Writing to a copy would lose the result.
  constexpr auto kUnwritable = DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED;
  return DlpackExport{ViewOf(managed->dl_tensor, (managed->flags & kUnwritable) != 0), capsule};
}

}  // namespace infini::ops::python
