#ifndef INFINI_OPS_OPERATORS_SOFTMAX_H_
#define INFINI_OPS_OPERATORS_SOFTMAX_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Softmax;

template <>
struct Arguments<Softmax> {
  Tensor input;
  std::int64_t dim = 0;
  std::optional<DataType> dtype;
  Tensor out;

  static constexpr const char* kName = "softmax";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Attribute("dim", &Arguments::dim),
      Attribute("dtype", &Arguments::dtype),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::dim, &Arguments::dtype, &Arguments::out>>;
};

class Softmax : public Operator<Softmax> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SOFTMAX_H_
