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
  static constexpr const char* kDoc = R"(Computes out = input @ other, as NumPy's matmul does.

Either may be a vector, and the dimensions before the last two broadcast. The dtypes are as
for gemm.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Input("other", &Arguments::other),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::other, &Arguments::out>>;
};

class Matmul : public Operator<Matmul> {
 public:
  /// Throws if they don't multiply.
  INFINI_OPS_API static Tensor::Shape OutputShape(const Tensor& input, const Tensor& other);

  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Tensor& other) {
    return detail::EmptyLike(input, OutputShape(input, other));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_MATMUL_H_
