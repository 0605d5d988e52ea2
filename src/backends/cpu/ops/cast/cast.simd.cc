#include "ops/cast.h"

#include "backends/cpu/elementwise.h"
#include "backends/cpu/ops/cast/any_pair.h"
#include "backends/cpu/simd/simd.h"

namespace infini::ops::cpu {
namespace {

template <class From, class To>
void CastSpan(const void* /*function*/, void* out, const void* const* inputs, std::int64_t count) {
  const auto* from = static_cast<const From*>(inputs[0]);
  auto* to = static_cast<To*>(out);
  std::int64_t i = 0;
  for (; i + kLanes<float> <= count; i += kLanes<float>) Store(to + i, Load(from + i));
  if (i < count) Store(to + i, Load(from + i, count - i), count - i);
}

}  // namespace

template <>
void Run<kIsa>(const CastProblem& problem) {
  const DataType from = problem.input.dtype();
  const DataType to = problem.out.dtype();
  if (from == to) return CopyTensor(problem.input, problem.out);
  if (!ModelTypes::Contains(from) || !ModelTypes::Contains(to)) return CastAnyPair(problem);
  VisitType(ModelTypes{}, from, [&]<class From>(From) {
    VisitType(ModelTypes{}, to, [&]<class To>(To) {
      ForEachSpan({CastSpan<From, To>, nullptr, grain::kArithmetic}, problem.out, {&problem.input});
    });
  });
}

}  // namespace infini::ops::cpu
