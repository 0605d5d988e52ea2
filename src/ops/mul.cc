#include "ops/mul.h"

#include "core/dispatch.h"

namespace infini::ops {

MulProblem Check(const Arguments<Mul>& args) {
  return {CheckArithmetic(args.input, args.other, args.out)};
}

template struct detail::Dispatcher<Mul>;

}  // namespace infini::ops
