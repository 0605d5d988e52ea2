#ifndef INFINI_OPS_OPERATORS_LINEAR_H_
#define INFINI_OPS_OPERATORS_LINEAR_H_

#include <optional>
#include <string>
#include <tuple>

#include "infini/ops/operator.h"
#include "infini/ops/packed_weight.h"

namespace infini::ops {

class INFINI_OPS_API Linear;

template <>
struct Arguments<Linear> {
  Tensor input;
  Weight weight;
  std::optional<Tensor> bias;
  std::optional<std::string> activation;
  Tensor out;

  static constexpr const char* kName = "linear";
  static constexpr const char* kDoc = R"(Computes out = activation(input @ weight.T + bias).

input is [..., K], weight [N, K], bias [N] and out [..., N]. weight may be a PackedWeight made
with trans_b. The dtypes and the activation are as for gemm.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input), Input("weight", &Arguments::weight),
      Input("bias", &Arguments::bias),   Attribute("activation", &Arguments::activation),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::bias, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::bias,
                         &Arguments::activation, &Arguments::out>>;
};

class Linear : public Operator<Linear> {
 public:
  /// Throws if they don't multiply.
  INFINI_OPS_API static Tensor::Shape OutputShape(const Tensor& input, const Weight& weight);

  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Weight& weight,
                               const std::optional<Tensor>& /*bias*/) {
    return detail::EmptyLike(input, OutputShape(input, weight));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_LINEAR_H_
