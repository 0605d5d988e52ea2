#ifndef INFINI_OPS_OPERATORS_RMS_NORM_H_
#define INFINI_OPS_OPERATORS_RMS_NORM_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API RmsNorm;

template <>
struct Arguments<RmsNorm> {
  Tensor input;
  Tensor weight;
  double eps = 1e-6;
  Tensor out;

  static constexpr const char* kName = "rms_norm";
  static constexpr const char* kDoc = R"(Computes out = input * weight / sqrt(mean(input**2) + eps).

The mean is over the last dimension, of size D. input and out share their shape and a
floating-point dtype; weight is [D], of any such dtype. eps defaults to 1e-6. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("weight", &Arguments::weight),
      Attribute("eps", &Arguments::eps),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::eps, &Arguments::out>>;
};

class RmsNorm : public Operator<RmsNorm> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Tensor& /*weight*/, double /*eps*/ = 0) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RMS_NORM_H_
