#ifndef INFINI_OPS_OPERATORS_MATMUL_H_
#define INFINI_OPS_OPERATORS_MATMUL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Matmul;

template <>
struct Arguments<Matmul> {
  Tensor input;
  Tensor other;
  Tensor out;

  static constexpr const char* kName = "matmul";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Input("other", &Arguments::other),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>>;
};

class Matmul : public Operator<Matmul> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MATMUL_H_
