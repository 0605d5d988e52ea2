#ifndef INFINI_OPS_OPERATORS_MUL_H_
#define INFINI_OPS_OPERATORS_MUL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Mul;

template <>
struct Arguments<Mul> {
  Tensor input;
  Tensor other;
  Tensor out;

  static constexpr const char* kName = "mul";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("other", &Arguments::other, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>>;
};

class Mul : public Operator<Mul> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MUL_H_
