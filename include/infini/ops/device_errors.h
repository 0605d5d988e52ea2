#ifndef INFINI_OPS_DEVICE_ERRORS_H_
#define INFINI_OPS_DEVICE_ERRORS_H_

#include "infini/ops/export.h"

namespace infini::ops {

/// Throws if work that has run on any device met a value that the CPU refuses, such as an index out
/// of range. It never waits, so synchronise first. An error is thrown once: here, or by the next
/// call on that device.
INFINI_OPS_API void CheckDeviceErrors();

}  // namespace infini::ops

#endif  // INFINI_OPS_DEVICE_ERRORS_H_
