#include <cstddef>

#include "backends/backends.h"
#include "backends/onednn/ops/gemm/gemm.h"
#include "backends/onednn/primitive.h"
#include "backends/onednn/rules.h"

namespace infini::ops {
namespace {

bool BeatsOurKernels(const GemmProblem& problem) {
  return onednn::IsDefaultFor(problem, cpu::ActiveIsa(), onednn::HasAmx);
}

template <class Op>
void AddProduct(Registry& registry) {
  // The first that means nothing else for a product, on any device.
  constexpr std::size_t kIndex = 4;
  if constexpr (IsBuilt<Op>()) {
    registry.Add<Op>(Device::Type::kCpu, kIndex, "onednn", onednn::RunGemm, onednn::ObjectTo,
                     BeatsOurKernels);
  }
}

}  // namespace

void RegisterOneDnn(Registry& registry) {
  AddProduct<Gemm>(registry);
  AddProduct<Linear>(registry);
  AddProduct<Matmul>(registry);
  registry.AddCache(onednn::ClearPrimitiveCache);
}

}  // namespace infini::ops
