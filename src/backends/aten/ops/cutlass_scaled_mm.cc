#include "ops/cutlass_scaled_mm.h"

#include <cstdint>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const ScaledProductProblem& problem, const Launch& launch) {
  // Few back ends have an integer product. Over this many terms float32 is exact, even as TF32.
  constexpr std::int64_t kExactTerms = (1 << 24) / (128 * 128);
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor a = Read(problem.a);
    const at::Tensor b = Read(problem.b);
    const at::Tensor sums = a.new_zeros({problem.m(), problem.n()}, at::kInt);
    for (std::int64_t first = 0; first < problem.k(); first += kExactTerms) {
      const auto part = [&](const at::Tensor& factor, int axis) {
        return factor.slice(axis, first, first + kExactTerms).to(at::kFloat);
      };
      sums.add_(part(a, 1).mm(part(b, 0)).to(at::kInt));
    }
    const at::Tensor scaled = sums.to(at::kFloat)
                                  .mul_(Read(problem.row_scales).unsqueeze(1))
                                  .mul_(Read(problem.column_scales));
    Write(problem.out, problem.bias ? scaled.add_(Read(*problem.bias)) : scaled);
  });
}

}  // namespace infini::ops::aten
