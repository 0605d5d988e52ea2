#include "core/dispatch.h"
#include "ops/activation.h"

namespace infini::ops {

ActivationProblem Check(const Arguments<Sigmoid>& args) {
  RequireFloat({"input", args.input});
  return CheckActivation(args.input, args.out, Activation::kSigmoid);
}

template struct detail::Dispatcher<Sigmoid>;

}  // namespace infini::ops
