#ifndef INFINI_OPS_DEPRECATED_GATED_H_
#define INFINI_OPS_DEPRECATED_GATED_H_

#include <tuple>

#include "infini/ops/deprecated/alias.h"
#include "infini/ops/operators/silu_and_mul.h"

namespace infini::ops {

INFINI_OPS_ALIAS(SiluAndMulInfinilm, "silu_and_mul_infinilm", Arguments<SiluAndMul>,
                 "Deprecated: another name for silu_and_mul.");

class INFINI_OPS_API Swiglu;

template <>
struct Arguments<Swiglu> {
  Tensor input;
  Tensor gate;
  Tensor out;

  static constexpr const char* kName = "swiglu";
  static constexpr const char* kDoc =
      R"(Computes out = input * silu(gate). Deprecated: use silu_and_mul.

All three share their shape and a floating-point dtype. out may be either input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("gate", &Arguments::gate, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::gate, &Arguments::out>>;
};

class Swiglu : public Operator<Swiglu> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Tensor& /*gate*/) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_GATED_H_
