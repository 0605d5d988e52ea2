#ifndef INFINI_OPS_OPERATORS_LOG_SOFTMAX_H_
#define INFINI_OPS_OPERATORS_LOG_SOFTMAX_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API LogSoftmax;

template <>
struct Arguments<LogSoftmax> {
  Tensor input;
  std::int64_t dim = 0;
  std::optional<DataType> dtype;
  Tensor out;

  static constexpr const char* kName = "log_softmax";
  static constexpr const char* kDoc = R"(Computes input - log(sum(exp(input))) along dim.

input and out share their shape. out has the floating-point dtype of input, or dtype if that is
given, which may be float32 for a 16-bit input. -inf stays -inf. out may be input.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Attribute("dim", &Arguments::dim),
      Attribute("dtype", &Arguments::dtype),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::dim, &Arguments::dtype, &Arguments::out>>;
};

class LogSoftmax : public Operator<LogSoftmax> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, std::int64_t /*dim*/,
                               std::optional<DataType> dtype) {
    const Tensor::Shape shape = input.shape();
    return detail::Empty<Owner>(shape, dtype.value_or(input.dtype()), input.device());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_LOG_SOFTMAX_H_
