#ifndef INFINI_OPS_OPS_ADD_H_
#define INFINI_OPS_OPS_ADD_H_

#include <cstdint>
#include <string_view>

#include "infini/ops/operators/add.h"
#include "ops/arithmetic.h"

namespace infini::ops {

struct AddProblem : ArithmeticProblem {
  double alpha;
  /// For integer tensors: alpha modulo 2^64.
  std::uint64_t integer_alpha;

  Affine With(ScalarOperand number) const {
    return {{1, 1}, {alpha * number.value, integer_alpha * number.wrapped}};
  }
};

/// For a provider that adds only tensors.
inline std::string_view ObjectToNumber(const AddProblem& problem) {
  return problem.scalar ? "it can't take a number as other; pass a 0-d tensor" : "";
}

AddProblem Check(const Arguments<Add>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ADD_H_
