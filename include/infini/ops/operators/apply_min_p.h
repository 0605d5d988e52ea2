#ifndef INFINI_OPS_OPERATORS_APPLY_MIN_P_H_
#define INFINI_OPS_OPERATORS_APPLY_MIN_P_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ApplyMinP;

template <>
struct Arguments<ApplyMinP> {
  Tensor logits;
  TensorOr<double> min_p;
  TensorOr<double> temperature;

  static constexpr const char* kName = "apply_min_p";
  static constexpr const char* kDoc =
      R"(Sets to -inf, in logits [B, V], the tokens that min_p rules out.

Those are the ones whose probability in softmax(logits / temperature) is below min_p times their
row's largest. The other logits are not changed, so give the sampler the same temperature.

min_p, from 0 to 1, and temperature are each a scalar, or a float tensor with one value or one for
each row. None is min_p 0, which keeps every token, and temperature 1.)";

  static constexpr std::tuple kFields{
      InOut("logits", &Arguments::logits),
      Input("min_p", &Arguments::min_p),
      Input("temperature", &Arguments::temperature),
  };

  using Signatures =
      TypeList<Signature<&Arguments::logits, &Arguments::min_p, &Arguments::temperature>>;
};

class ApplyMinP : public Operator<ApplyMinP> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_APPLY_MIN_P_H_
