#ifndef INFINI_OPS_OPERATORS_RELU_H_
#define INFINI_OPS_OPERATORS_RELU_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Relu;

template <>
struct Arguments<Relu> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "relu";
  static constexpr const char* kDoc = R"(Computes out = max(input, 0).

NaN and -0 stay as they are. input and out share their shape and a numeric dtype. They may
overlap in any way: the result is as if input had been copied first.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kAny),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class Relu : public Operator<Relu> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RELU_H_
