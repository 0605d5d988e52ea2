#ifndef INFINI_OPS_DEPRECATED_ROUTING_H_
#define INFINI_OPS_DEPRECATED_ROUTING_H_

#include <cstdint>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopksoftmaxInfinilm;

template <>
struct Arguments<TopksoftmaxInfinilm> {
  Tensor input;
  std::int64_t topk = 0;
  bool norm = false;
  Tensor values;
  Tensor indices;

  static constexpr const char* kName = "topksoftmax_infinilm";
  static constexpr const char* kDoc = R"(Deprecated: use topk_softmax.

input is [T, E]. values, float32, and indices are [T, topk]. norm makes a token's values sum to 1.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),      Attribute("topk", &Arguments::topk),
      Attribute("norm", &Arguments::norm),    Output("values", &Arguments::values),
      Output("indices", &Arguments::indices),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::topk, &Arguments::norm,
                                        &Arguments::values, &Arguments::indices>>;
};

class TopksoftmaxInfinilm : public Operator<TopksoftmaxInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEPRECATED_ROUTING_H_
