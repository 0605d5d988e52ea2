#include "backends/cpu/ops/gemm/provider.h"

namespace infini::ops::cpu {
namespace {

template <class Problem>
void RunWithDot(Isa isa, const Problem& problem) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512Bf16 && problem.b.dtype() == DataType::kBFloat16) {
    return Run<Isa::kAvx512Bf16>(problem);
  }
#endif
  RunOn(isa, problem);
}

}  // namespace

template <>
void RunOnActiveIsa(const GemmProblem& problem) {
  RunWithDot(problem.layout_of_b ? static_cast<Isa>(*problem.layout_of_b) : ActiveIsa(), problem);
}

detail::Pack PackWeight(const Tensor& b) {
  const Isa isa = ActiveIsa();
  detail::Pack pack;
  RunWithDot(isa, PackProblem{b, pack});
  pack.view = {
      static_cast<const void*>(pack.memory.get()), b.shape(), b.dtype(), b.device(), {0, 0}};
  pack.layout = static_cast<int>(isa);
  return pack;
}

}  // namespace infini::ops::cpu
