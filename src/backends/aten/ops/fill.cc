#include "ops/fill.h"

#include <ATen/ops/scalar_tensor.h>

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const FillProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    // A value on the host is converted there, and PyTorch hands it to its kernel as a scalar.
    const at::Tensor value = problem.value ? Read(*problem.value).reshape({})
                                           : at::scalar_tensor(problem.scalar, at::kDouble);
    const DataType dtype = problem.value ? problem.value->dtype() : DataType::kFloat64;
    Update(problem.out,
           [&](at::Tensor& out) { out.fill_(Convert(value, dtype, problem.out.dtype())); });
  });
}

}  // namespace infini::ops::aten
