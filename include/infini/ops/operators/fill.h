#ifndef INFINI_OPS_OPERATORS_FILL_H_
#define INFINI_OPS_OPERATORS_FILL_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Fill;

template <>
struct Arguments<Fill> {
  Tensor input;
  TensorOr<double> value;
  Tensor out;

  static constexpr const char* kName = "fill";
  static constexpr const char* kDoc = R"(Sets every element of out to value.

value is a number, or a tensor of one element, and is converted as by cast. input is not read;
it has the shape and dtype of out, and may be out.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kAny),
      Required(HostOrDeviceInput("value", &Arguments::value)),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::value, &Arguments::out>>;
};

class Fill : public Operator<Fill> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const TensorOr<double>& /*value*/) {
    return detail::EmptyLike(input, input.shape());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_FILL_H_
