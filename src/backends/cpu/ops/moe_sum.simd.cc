#include "ops/moe_sum.h"

#include <cstdint>

#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

bool IsSummed(const MoeSumProblem& problem, std::int64_t route) {
  if (!problem.ids) return true;
  const std::int64_t id = LookUp(*problem.ids, route);
  return id >= 0 &&
         (!problem.map || (id < Extent(*problem.map, 0) && LookUp(*problem.map, id) >= 0));
}

template <class T>
void SumSlots(const MoeSumProblem& problem) {
  const std::int64_t tokens = Extent(problem.out, 0);
  const std::int64_t slots = Extent(problem.input, 1);
  const std::int64_t width = Extent(problem.out, 1);
  const std::int64_t staged = StagingBytes(problem.input);
  const ScratchParts parts({BytesOf<const T*>(slots), slots * staged, StagingBytes(problem.out)});
  const int threads =
      ThreadsFor(static_cast<double>(problem.input.numel()), grain::kArithmetic, tokens);
  const Scratch scratch(parts.bytes(), threads);
  ParallelFor(tokens, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const auto [list, staged_terms, staged_sums] = parts.In(memory);
    const auto terms = static_cast<const T**>(list);
    const Rows<T> out(problem.out, staged_sums);
    for (std::int64_t token = begin; token < end; ++token) {
      std::int64_t count = 0;
      for (std::int64_t route = token * slots; route < (token + 1) * slots; ++route) {
        if (!IsSummed(problem, route)) continue;
        const Rows<T> input(problem.input, static_cast<char*>(staged_terms) + count * staged);
        terms[count++] = input.Read(route);
      }
      ForEachBundle<float>(width, [=, to = out.Draft(token)](std::int64_t at, std::int64_t left) {
        auto sum = Bundle<float>::Of(0);
        for (std::int64_t i = 0; i < count; ++i) sum = sum + LoadBundle(terms[i] + at, left);
        StoreBundle(to + at, sum, left);
      });
      out.Commit(token);
    }
  });
}

}  // namespace

template <>
void Run<kIsa>(const MoeSumProblem& problem) {
  VisitType(ModelTypes{}, problem.out.dtype(), [&]<class T>(T) { SumSlots<T>(problem); });
}

}  // namespace infini::ops::cpu
