#include "backends/cpu/ops/topk/ranking.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/rows.h"
#include "ops/convert.h"

namespace infini::ops::cpu {
namespace {

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;

/// Keys compare as the numbers do.
std::uint64_t RankKeyOf(std::uint64_t value) { return value; }
std::uint64_t RankKeyOf(std::int64_t value) { return static_cast<std::uint64_t>(value) ^ kTopBit; }
std::uint64_t RankKeyOf(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  // By its size, which makes -0 and 0 equal.
  const auto size = std::bit_cast<std::uint64_t>(std::abs(value));
  return std::signbit(value) ? kTopBit - size : kTopBit + size;
}

constexpr auto kOutranks = [](const Ranked& a, const Ranked& b) {
  return a.key > b.key || (a.key == b.key && a.position < b.position);
};

/// Moves the best `k` to the front, and returns the key of the worst of them.
[[gnu::noinline]] std::uint64_t KeepBest(Ranked* ranked, std::int64_t count, std::int64_t k) {
  std::nth_element(ranked, ranked + k - 1, ranked + count, kOutranks);
  return ranked[k - 1].key;
}

}  // namespace

void RankRow(const TopkProblem& problem, std::int64_t row, const std::int32_t* positions,
             std::int64_t count, Ranked* ranked) {
  const std::int64_t k = Extent(problem.values, -1);
  const std::int64_t capacity = RankingCapacity(problem);
  const std::int64_t stride = problem.input.stride(-1);
  const std::uint64_t flip = problem.largest ? 0 : UINT64_MAX;
  std::int64_t held = 0;
  VisitType(AllTypes{}, problem.input.dtype(), [&]<class T>(T) {
    const T* start = RowStart<T>(problem.input, row);
    // A later element must beat the k-th best so far.
    std::uint64_t bar = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t position = positions ? positions[i] : i;
      const std::uint64_t key = RankKeyOf(ReadExactly(start + position * stride)) ^ flip;
      if (key <= bar && i >= k) continue;
      ranked[held++] = {key, position};
      if (held == capacity) {
        bar = KeepBest(ranked, held, k);
        held = k;
      }
    }
  });
  if (held > k) KeepBest(ranked, held, k);
  std::sort(ranked, ranked + k, kOutranks);
}

void WriteRanked(const TopkProblem& problem, std::int64_t row, const Ranked* ranked) {
  const Tensor& input = problem.input;
  const std::int64_t k = Extent(problem.values, -1);
  VisitType(UIntTypes{}, UnsignedLike(input.dtype()), [&]<class T>(T) {
    const T* from = RowStart<T>(input, row);
    T* to = RowStart<T>(problem.values, row);
    const std::int64_t from_stride = input.stride(-1);
    const std::int64_t to_stride = problem.values.stride(-1);
    for (std::int64_t i = 0; i < k; ++i) {
      std::memcpy(to + i * to_stride, from + ranked[i].position * from_stride, sizeof(T));
    }
  });
  VisitType(IndexTypes{}, problem.indices.dtype(), [&]<class T>(T) {
    T* to = RowStart<T>(problem.indices, row);
    const std::int64_t stride = problem.indices.stride(-1);
    for (std::int64_t i = 0; i < k; ++i) to[i * stride] = static_cast<T>(ranked[i].position);
  });
}

}  // namespace infini::ops::cpu
