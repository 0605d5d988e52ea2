#include "ops/mul.h"

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/arithmetic.h"

namespace infini::ops {

MulProblem Check(const Arguments<Mul>& args) {
  RequireArithmetic(args.input, args.other, args.out);

  const Tensor::Shape& shape = args.out.shape();
  MulProblem problem{BroadcastTo(args.input, shape), BroadcastTo(args.other, shape), args.out};
  MergeDimensions({&problem.out, &problem.input, &problem.other});
  return problem;
}

template struct detail::Dispatcher<Mul>;

}  // namespace infini::ops
