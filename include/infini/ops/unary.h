#ifndef INFINI_OPS_UNARY_H_
#define INFINI_OPS_UNARY_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

/// What an operator's `Arguments` derive from if it is `NAME(input, out)`, and works in place too.
struct UnaryArguments {
  Tensor input;
  Tensor out;

  static constexpr std::tuple kFields{
      Input("input", &UnaryArguments::input, Aliasing::kInPlace),
      Output("out", &UnaryArguments::out),
  };

  using Signatures = TypeList<Signature<&UnaryArguments::input, &UnaryArguments::out>>;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_UNARY_H_
