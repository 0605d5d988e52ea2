#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/deprecated.h"

namespace infini::ops {

GeluProblem Check(const Arguments<GeluInfinilm>& args) {
  if (!args.approximate.empty() && args.approximate != "none") {
    RefuseValue("approximate is '", args.approximate, "'; expected 'none' or ''");
  }
  return Check(Arguments<Gelu>{args.input, "none", args.out});
}

GeluProblem Check(const Arguments<GelutanhInfinilm>& args) {
  return Check(Arguments<Gelu>{args.input, "tanh", args.out});
}

CastProblem Check(const Arguments<RearrangeInfinilm>& args) {
  RequireLike({"out", args.out}, {"input", args.input});
  return Check(Arguments<Cast>{args.input, args.out});
}

FillProblem Check(const Arguments<ZerosInfinilm>& args) {
  return Check(Arguments<Fill>{args.input, 0.0, args.out});
}

GatedProblem Check(const Arguments<Swiglu>& args) {
  RequireFloat({"input", args.input});
  RequireSameDtype({"gate", args.gate}, {"input", args.input});
  RequireSameDtype({"out", args.out}, {"input", args.input});
  RequireShape({"gate", args.gate}, args.input.shape());
  RequireShape({"out", args.out}, args.input.shape());

  GatedProblem problem{args.gate, args.input, args.out, Activation::kSilu};
  MergeDimensions({&problem.out, &problem.gate, &problem.up});
  return problem;
}

template struct detail::Dispatcher<GeluInfinilm>;
template struct detail::Dispatcher<GelutanhInfinilm>;
template struct detail::Dispatcher<RearrangeInfinilm>;
template struct detail::Dispatcher<ReluInfinilm>;
template struct detail::Dispatcher<SigmoidInfinilm>;
template struct detail::Dispatcher<SiluAndMulInfinilm>;
template struct detail::Dispatcher<Swiglu>;
template struct detail::Dispatcher<ZerosInfinilm>;

}  // namespace infini::ops
