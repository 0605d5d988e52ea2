#include <cmath>

#include "core/checks.h"
#include "core/errors.h"
#include "core/layout.h"
#include "ops/norm.h"

namespace infini::ops {

void CheckAndMerge(NormProblem& problem, const char* eps_name) {
  const NamedTensor input{"input", problem.input};
  const auto require_one_per_column = [&](NamedTensor argument) {
    RequireFloat(argument);
    RequireShape(argument, {input.tensor.size(-1)});
  };
  RequireFloat(input);
  RequireRankAtLeast(input, 1);
  RequireLike({"out", problem.out}, input);
  if (problem.weight) require_one_per_column({"weight", *problem.weight});
  if (problem.bias) require_one_per_column({"bias", *problem.bias});
  if (!std::isfinite(problem.eps) || problem.eps < 0) {
    RefuseValue(eps_name, " is ", problem.eps, "; expected a finite number, 0 or more");
  }
  if (!problem.residual) return MergeDimensions({&problem.out, &problem.input}, 1);

  auto& [addend, sum] = *problem.residual;
  RequireLike({"residual", addend}, input);
  RequireLike({"residual_out", sum}, input);
  MergeDimensions({&problem.out, &problem.input, &addend, &sum}, 1);
}

}  // namespace infini::ops
