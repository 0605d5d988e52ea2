#include "core/dispatch.h"
#include "ops/gated.h"
#include "ops/gelu.h"

namespace infini::ops {

GatedProblem Check(const Arguments<GeluAndMul>& args) {
  const bool exact = ParseGeluForm(args.approximate) == GeluForm::kExact;
  return CheckGatedHalves(args.input, args.out, exact ? Activation::kGelu : Activation::kGeluTanh);
}

template struct detail::Dispatcher<GeluAndMul>;

}  // namespace infini::ops
