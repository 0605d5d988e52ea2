#include "ops/fill.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/every_isa.h"
#include "backends/cpu/float_mode.h"
#include "core/dtypes.h"
#include "core/layout.h"

namespace infini::ops::cpu {
namespace {

template <class T>
void FillSpan(const void* bytes, void* out, const void* const* /*inputs*/, std::int64_t count) {
  T element;
  std::memcpy(&element, bytes, sizeof(element));
  std::fill_n(static_cast<T*>(out), count, element);
}

void FillTensor(const FillProblem& problem) {
  const IeeeFloatMode mode;
  const std::uint64_t bytes = problem.ReadElement();
  VisitType(UIntTypes{}, UnsignedLike(problem.out.dtype()), [&]<class T>(T) {
    ForEachSpan({FillSpan<T>, &bytes, grain::kMovedBytes / ElementBytes(problem.out)}, problem.out,
                {});
  });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(FillProblem, FillTensor)

}  // namespace infini::ops::cpu
