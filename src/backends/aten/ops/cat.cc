#include "ops/cat.h"

#include <ATen/ops/cat.h>

#include <cstdint>
#include <vector>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const CatProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    std::vector<at::Tensor> parts;
    for (const Tensor& part : *problem.parts) {
      if (part.numel() > 0) parts.push_back(Read(part));
    }
    Update(problem.out, [&](at::Tensor& out) {
      at::cat_out(out, parts, static_cast<std::int64_t>(problem.axis));
    });
  });
}

}  // namespace infini::ops::aten
