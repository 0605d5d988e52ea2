#ifndef INFINI_OPS_OPS_ADD_H_
#define INFINI_OPS_OPS_ADD_H_

#include <cstdint>

#include "infini/ops/operators/add.h"
#include "ops/arithmetic.h"

namespace infini::ops {

struct AddProblem : ArithmeticProblem {
  double alpha;
  /// For integer tensors: alpha modulo 2^64.
  std::uint64_t integer_alpha;
};

AddProblem Check(const Arguments<Add>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ADD_H_
