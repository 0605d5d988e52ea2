#include "core/dispatch.h"
#include "ops/gated.h"

namespace infini::ops {

GatedProblem Check(const Arguments<SiluAndMul>& args) {
  return CheckGatedHalves(args.input, args.out, Activation::kSilu);
}

template struct detail::Dispatcher<SiluAndMul>;

}  // namespace infini::ops
