#include "ops/arithmetic.h"

#include <cmath>

#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops {

ScalarOperand CheckScalarOperand(const char* name, double value, DataType dtype) {
  if (AllFloatTypes::Contains(dtype)) return {value, 0};
  if (!std::isfinite(value) || std::trunc(value) != value) {
    RefuseValue(name, " is ", value, "; integer tensors need a whole number");
  }
  const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::abs(value), 0x1p64));
  return {value, value < 0 ? -magnitude : magnitude};
}

ArithmeticProblem CheckArithmetic(const Tensor& input, const TensorOr<double>& other,
                                  const Tensor& out) {
  if (!other.scalar && !other.tensor) RefuseType("other is missing; expected a tensor or a number");
  const Tensor& second = other.tensor ? *other.tensor : input;
  RequireNumber({"input", input});
  RequireSameDtype({"other", second}, {"input", input});
  RequireSameDtype({"out", out}, {"input", input});
  const auto shape = CommonShape(input.shape(), second.shape());
  if (!shape) {
    RefuseValue("input is ", input.shape(), " and other is ", second.shape(),
                "; the shapes must broadcast");
  }
  RequireShape({"out", out}, *shape);

  ArithmeticProblem problem{BroadcastTo(input, *shape), BroadcastTo(second, *shape), out, {}};
  if (!other.tensor && other.scalar) {
    problem.scalar = CheckScalarOperand("other", *other.scalar, out.dtype());
  }
  MergeDimensions({&problem.out, &problem.input, &problem.other});
  return problem;
}

}  // namespace infini::ops
