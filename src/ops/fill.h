#ifndef INFINI_OPS_OPS_FILL_H_
#define INFINI_OPS_OPS_FILL_H_

#include <cstdint>
#include <optional>

#include "infini/ops/operators/fill.h"

namespace infini::ops {

/// `out` has any dtype, and merged dimensions (see `MergeDimensions`). The value is converted to
/// that dtype as cast_math.h says.
struct FillProblem {
  Tensor out;
  /// One element of any dtype, on the device of `out` or on the CPU.
  std::optional<Tensor> value;
  /// The value, if there is no tensor.
  double scalar;

  bool empty() const { return out.numel() == 0; }
  bool IsValueOnHost() const { return !value || value->device().type() == Device::Type::kCpu; }
  /// A value on the host as an element of `out`, in the first bytes of the result.
  std::uint64_t ReadElement() const;
};

FillProblem Check(const Arguments<Fill>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_FILL_H_
