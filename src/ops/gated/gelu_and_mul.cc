#include "core/dispatch.h"
#include "ops/gated.h"
#include "ops/gelu.h"

namespace infini::ops {

GatedProblem Check(const Arguments<GeluAndMul>& args) {
  return CheckGatedHalves(args.input, args.out, ParseGeluForm(args.approximate));
}

template struct detail::Dispatcher<GeluAndMul>;

}  // namespace infini::ops
