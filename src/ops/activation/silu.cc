#include "core/dispatch.h"
#include "ops/activation.h"

namespace infini::ops {

ActivationProblem Check(const Arguments<Silu>& args) {
  RequireFloat({"input", args.input});
  return CheckActivation(args.input, args.out, Activation::kSilu);
}

template struct detail::Dispatcher<Silu>;

}  // namespace infini::ops
