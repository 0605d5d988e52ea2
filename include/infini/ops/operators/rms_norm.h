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
  static constexpr const char* kDoc = "";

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

class RmsNorm : public Operator<RmsNorm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RMS_NORM_H_
