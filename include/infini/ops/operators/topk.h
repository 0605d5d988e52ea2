#ifndef INFINI_OPS_OPERATORS_TOPK_H_
#define INFINI_OPS_OPERATORS_TOPK_H_

#include <cstdint>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Topk;

template <>
struct Arguments<Topk> {
  Tensor input;
  std::int64_t k = 0;
  std::int64_t dim = -1;
  bool largest = true;
  bool sorted = true;
  Tensor values;
  Tensor indices;

  static constexpr const char* kName = "topk";
  static constexpr const char* kDoc = R"(Finds the k largest elements along dim, or the k smallest.

values has the dtype of input, and indices any index dtype. Both have the shape of input, with k
for dim. The best comes first, whatever sorted says. Among equals the lower index is better, and
NaN counts as the largest.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),       Attribute("k", &Arguments::k),
      Attribute("dim", &Arguments::dim),       Attribute("largest", &Arguments::largest),
      Attribute("sorted", &Arguments::sorted), Output("values", &Arguments::values),
      Output("indices", &Arguments::indices),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::k, &Arguments::values, &Arguments::indices>,
               Signature<&Arguments::input, &Arguments::k, &Arguments::dim, &Arguments::largest,
                         &Arguments::sorted, &Arguments::values, &Arguments::indices>>;
};

class Topk : public Operator<Topk> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOPK_H_
