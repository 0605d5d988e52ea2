#include "core/dispatch.h"
#include "ops/activation.h"

namespace infini::ops {

ActivationProblem Check(const Arguments<Relu>& args) {
  RequireNumber({"input", args.input});
  return CheckActivation(args.input, args.out, Activation::kRelu);
}

template struct detail::Dispatcher<Relu>;

}  // namespace infini::ops
