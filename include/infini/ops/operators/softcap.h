#ifndef INFINI_OPS_OPERATORS_SOFTCAP_H_
#define INFINI_OPS_OPERATORS_SOFTCAP_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Softcap;

template <>
struct Arguments<Softcap> {
  Tensor input;
  double cap = 0;
  Tensor out;

  static constexpr const char* kName = "softcap";
  static constexpr const char* kDoc = R"(Computes out = cap * tanh(input / cap).

input and out share their shape and their floating-point dtype. cap is positive. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Attribute("cap", &Arguments::cap),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::cap, &Arguments::out>>;
};

class Softcap : public Operator<Softcap> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, double /*cap*/) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SOFTCAP_H_
