#ifndef INFINI_OPS_OPERATORS_SWIGLU_H_
#define INFINI_OPS_OPERATORS_SWIGLU_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Swiglu;

template <>
struct Arguments<Swiglu> {
  Tensor input;
  Tensor gate;
  Tensor out;

  static constexpr const char* kName = "swiglu";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Input("gate", &Arguments::gate, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::gate, &Arguments::out>>;
};

class Swiglu : public Operator<Swiglu> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SWIGLU_H_
