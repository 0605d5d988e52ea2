#ifndef INFINI_OPS_OPS_MUL_H_
#define INFINI_OPS_OPS_MUL_H_

#include "infini/ops/operators/mul.h"
#include "ops/arithmetic.h"

namespace infini::ops {

struct MulProblem : ArithmeticProblem {};

MulProblem Check(const Arguments<Mul>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MUL_H_
