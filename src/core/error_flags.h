#ifndef INFINI_OPS_CORE_ERROR_FLAGS_H_
#define INFINI_OPS_CORE_ERROR_FLAGS_H_

// A device can't refuse a value without being waited for. It raises a flag, which the host reads
// later.

#include <string>

#include "infini/ops/device.h"

namespace infini::ops {

/// Lowers a back end's flags for the device, and says why they were up: nothing, if none was.
using FlagReader = std::string (*)(const Device& device);

/// From now on the device's flags are read with `reader`. Saying so again changes nothing.
void WatchErrorFlags(const Device& device, FlagReader reader);

/// Throws if one of the device's flags is up.
void CheckErrorFlags(const Device& device);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_ERROR_FLAGS_H_
