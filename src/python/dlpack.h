#ifndef INFINI_OPS_PYTHON_DLPACK_H_
#define INFINI_OPS_PYTHON_DLPACK_H_

#include <dlpack.h>

#include <optional>

#include "infini/ops/tensor.h"
#include "python/objects.h"

namespace infini::ops::python {

/// Whether DLPack's number for a device tells which of ours it is. Vendors' plug-ins share one.
bool IsKnownDevice(int dlpack_device_type);

Tensor ViewOf(const DLTensor& tensor, bool read_only);

bool SpeaksDlpack(nb::handle object);

struct DlpackExport {
  Tensor tensor;
  nb::object capsule;  ///< Keeps the memory alive.
};

/// Has the producer make the tensor ready on `stream`. Empty if the object doesn't speak DLPack,
/// or is on a device that is not known.
std::optional<DlpackExport> ExportDlpack(nb::handle object, void* stream);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_DLPACK_H_
