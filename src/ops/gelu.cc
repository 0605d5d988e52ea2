#include "ops/gelu.h"

#include "core/dispatch.h"

namespace infini::ops {

Activation ParseGeluForm(std::string_view approximate) {
  if (approximate == "none") return Activation::kGelu;
  if (approximate == "tanh") return Activation::kGeluTanh;
  RefuseValue("approximate is '", approximate, "'; expected 'none' or 'tanh'");
}

GeluProblem Check(const Arguments<Gelu>& args) {
  RequireFloat({"input", args.input});
  return {CheckActivation(args.input, args.out, ParseGeluForm(args.approximate))};
}

template struct detail::Dispatcher<Gelu>;

}  // namespace infini::ops
