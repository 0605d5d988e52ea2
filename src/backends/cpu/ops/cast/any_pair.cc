#include "backends/cpu/ops/cast/any_pair.h"

#include <algorithm>

#include "backends/cpu/elementwise.h"
#include "ops/convert.h"

namespace infini::ops::cpu {
namespace {

// Small enough to stay in L1 between the two loops.
constexpr std::int64_t kChunk = 512;

template <class Exact>
[[gnu::noinline]] void WriteChunk(const Exact* values, std::int64_t count, DataType dtype,
                                  void* out, std::int64_t start) {
  VisitType(EveryType{}, dtype, [&]<class To>(To) {
    To* to = static_cast<To*>(out) + start;
    for (std::int64_t i = 0; i < count; ++i) to[i] = ConvertTo<To>(values[i]);
  });
}

template <class From>
void CastSpan(const void* out_tensor, void* out, const void* const* inputs, std::int64_t count) {
  const auto* from = static_cast<const From*>(inputs[0]);
  decltype(ReadExactly(from)) values[kChunk];
  for (std::int64_t start = 0; start < count; start += kChunk) {
    const std::int64_t size = std::min(kChunk, count - start);
    for (std::int64_t i = 0; i < size; ++i) values[i] = ReadExactly(from + start + i);
    WriteChunk(values, size, static_cast<const Tensor*>(out_tensor)->dtype(), out, start);
  }
}

}  // namespace

void CastAnyPair(const CastProblem& problem) {
  VisitType(EveryType{}, problem.input.dtype(), [&]<class From>(From) {
    ForEachSpan({CastSpan<From>, &problem.out, grain::kScalarCasts}, problem.out, {&problem.input});
  });
}

}  // namespace infini::ops::cpu
