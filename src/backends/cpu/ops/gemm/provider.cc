#include "backends/cpu/ops/gemm/provider.h"

#include "backends/cpu/ops/gemm/float_pack.h"
#include "backends/cpu/threads.h"
#include "ops/convert.h"

namespace infini::ops::cpu {

template <>
void RunOnActiveIsa(const GemmProblem& problem) {
  const detail::Pack* const pack = problem.opaque_b;
  if (!pack || problem.k() == 0) {
    return RunFloats(FloatIsaFor(ActiveIsa(), problem.a.dtype()), FloatProduct{problem});
  }
  const auto multiply = [pack](const GemmProblem& part) {
    static_cast<const PackedMatrix&>(pack->MatrixAt(part.b)).Multiply(part);
  };
  if (pack->opaque.size() == 1) return multiply(problem);
  const SteadyThreadCounts steady;
  for (std::int64_t batch = 0; batch < problem.batch_count(); ++batch) {
    multiply(problem.Batch(batch));
  }
}

detail::Pack PackWeight(const PackProblem& problem) {
  const auto* floats = std::get_if<FloatSource>(&problem.source);
  return floats ? PackFloats(floats->b) : PackQuantised(problem);
}

void WriteFloats(DataType dtype, const void* from, std::int64_t stride, std::int64_t count,
                 const Tensor& out, std::int64_t row, std::int64_t column) {
  const std::int64_t step = out.stride(1);
  VisitType(AllFloatTypes{}, dtype, [&]<class From>(From) {
    VisitType(AllFloatTypes{}, out.dtype(), [&]<class To>(To) {
      To* const to = out.data_as<To>() + row * out.stride(0) + column * step;
      for (std::int64_t i = 0; i < count; ++i) {
        to[i * step] = ConvertTo<To>(ReadExactly(static_cast<const From*>(from) + i * stride));
      }
    });
  });
}

}  // namespace infini::ops::cpu
