#include "ops/add.h"

#include "core/dispatch.h"

namespace infini::ops {

AddProblem Check(const Arguments<Add>& args) {
  const ArithmeticProblem operands = CheckArithmetic(args.input, args.other, args.out);
  return {operands, args.alpha, CheckScalarOperand("alpha", args.alpha, args.out.dtype()).wrapped};
}

template struct detail::Dispatcher<Add>;

}  // namespace infini::ops
