#include "ops/add.h"

#include <cmath>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/arithmetic.h"

namespace infini::ops {
namespace {

std::uint64_t WrapToInteger(double alpha) {
  if (!std::isfinite(alpha) || std::trunc(alpha) != alpha) {
    RefuseValue("alpha is ", alpha, "; integer tensors need a whole number");
  }
  const auto magnitude = static_cast<std::uint64_t>(std::fmod(std::abs(alpha), 0x1p64));
  return alpha < 0 ? -magnitude : magnitude;
}

}  // namespace

AddProblem Check(const Arguments<Add>& args) {
  RequireArithmetic(args.input, args.other, args.out);

  const Tensor::Shape& shape = args.out.shape();
  const bool is_float = AllFloatTypes::Contains(args.out.dtype());
  AddProblem problem{BroadcastTo(args.input, shape), BroadcastTo(args.other, shape), args.out,
                     args.alpha, is_float ? 0 : WrapToInteger(args.alpha)};
  MergeDimensions({&problem.out, &problem.input, &problem.other});
  return problem;
}

template struct detail::Dispatcher<Add>;

}  // namespace infini::ops
