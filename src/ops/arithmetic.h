#ifndef INFINI_OPS_OPS_ARITHMETIC_H_
#define INFINI_OPS_OPS_ARITHMETIC_H_

#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops {

/// The three have one numeric dtype, and `out` has the shape that the other two broadcast to.
inline void RequireArithmetic(const Tensor& input, const Tensor& other, const Tensor& out) {
  RequireNumber({"input", input});
  RequireSameDtype({"other", other}, {"input", input});
  RequireSameDtype({"out", out}, {"input", input});
  const auto shape = CommonShape(input.shape(), other.shape());
  if (!shape) {
    RefuseValue("input is ", input.shape(), " and other is ", other.shape(),
                "; the shapes must broadcast");
  }
  RequireShape({"out", out}, *shape);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ARITHMETIC_H_
