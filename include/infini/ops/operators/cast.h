#ifndef INFINI_OPS_OPERATORS_CAST_H_
#define INFINI_OPS_OPERATORS_CAST_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Cast;

template <>
struct Arguments<Cast> {
  Tensor input;
  Tensor out;

  static constexpr const char* kName = "cast";
  static constexpr const char* kDoc = R"(Converts each element to the dtype of out.

The shapes are equal, and the dtypes are any. Floats round to nearest even, through float32 on
the way to a 16-bit float. A float becomes an integer by truncating and saturating, and NaN
gives 0. Integers wrap. Whatever is not 0 is true.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input, Aliasing::kInPlace),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::input, &Arguments::out>>;
};

class Cast : public Operator<Cast> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CAST_H_
