#ifndef INFINI_OPS_OPERATORS_SIGMOID_H_
#define INFINI_OPS_OPERATORS_SIGMOID_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Sigmoid;

template <>
struct Arguments<Sigmoid> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "sigmoid";
  static constexpr const char* kDoc = R"(Computes out = 1 / (1 + exp(-input)).

input and out share their shape and a floating-point dtype. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class Sigmoid : public Operator<Sigmoid> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SIGMOID_H_
