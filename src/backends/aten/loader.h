#ifndef INFINI_OPS_BACKENDS_ATEN_LOADER_H_
#define INFINI_OPS_BACKENDS_ATEN_LOADER_H_

// Loads the plug-in on first use, once the process has loaded the PyTorch that it was built with.

#include <string_view>

#include "core/registry.h"
#include "infini/ops/device.h"

namespace infini::ops::aten {

/// Why the plug-in can't run anything on this kind of device, if it can't.
Objection PluginObjection(Device::Type type);

/// The address of the plug-in's `infini_ops_aten_NAME`. There must have been no objection.
void* FindInPlugin(std::string_view name);

/// The address of the plug-in's `Run` for the operator with this name, likewise.
void* FindKernel(const char* op);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_LOADER_H_
