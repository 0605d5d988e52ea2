// A block takes a row: radix selection finds its best k, and a sorting network puts them in order.

#include "backends/common/workspace.h"
#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/largest.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/ops/sampling/histogram.cuh"
#include "ops/topk.h"

namespace infini::ops::cuda {
namespace {

using sampling::Amount;
using sampling::Histogram;

/// Sorting a row of this many takes about as long as selecting from it.
constexpr std::int64_t kWidestSortedWhole = 512;
/// Enough to fill the largest devices. Each has scratch of its own.
constexpr std::int64_t kMostBlocks = 1024;
constexpr int kLargestBlock = 512;

/// The best comes first, and no two of a row are equal.
struct Entry {
  std::uint64_t key;
  std::uint64_t position;

  INFINI_OPS_KERNEL_INLINE bool Precedes(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

/// Finds the number of `bits` bits that is `wanted`-th from the least, and takes from `wanted` how
/// many are below it. `number_at(position, number)` says whether a position has one.
template <class NumberAt>
INFINI_OPS_KERNEL_INLINE std::uint64_t SelectNumber(std::int64_t width, int bits, Amount& wanted,
                                                    const NumberAt& number_at) {
  constexpr int kDigitBits = 11;
  static_assert(1 << kDigitBits == Histogram::kMostBins);
  std::uint64_t found = 0;
  while (bits > 0) {
    const int step = bits < kDigitBits ? bits : kDigitBits;
    bits -= step;
    Histogram histogram(1 << step);
    for (std::int64_t at = threadIdx.x; at < width; at += blockDim.x) {
      std::uint64_t number = 0;
      if (!number_at(at, number) || number >> bits >> step != found) continue;
      Histogram::Add(static_cast<int>((number >> bits) - (found << step)), 1);
    }
    histogram.Close();
    const Histogram::Place place = histogram.Find(wanted);
    found = (found << step) + place.bin;
    wanted -= place.before;
  }
  return found;
}

/// Batcher's bitonic network, with each merge starting from mirrored pairs. Every exchange then
/// moves the better entry down, so those past the end can be left out.
INFINI_OPS_KERNEL_INLINE void SortInBlock(Entry* entries, std::int64_t count) {
  for (std::int64_t run = 1; run < count; run *= 2) {
    for (std::int64_t gap = run; gap > 0; gap /= 2) {
      __syncthreads();
      for (std::int64_t low = threadIdx.x; low < count; low += blockDim.x) {
        const std::int64_t high = low ^ (gap == run ? 2 * run - 1 : gap);
        if (high < low || high >= count) continue;
        const Entry first = entries[low];
        const Entry second = entries[high];
        if (!second.Precedes(first)) continue;
        entries[low] = second;
        entries[high] = first;
      }
    }
  }
  __syncthreads();
}

template <class Bits>
struct RankRows {
  static constexpr int kKeyBits = 8 * sizeof(Bits);

  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    Entry* const entries = scratch + team.task * sorted;
    for (std::int64_t row = team.task; row < rows; row += gridDim.x) {
      const auto all = operands.At(row, team);
      const RowView<Bits> input = all.template Of<Bits>(0);
      Collect(input, entries);
      SortInBlock(entries, sorted);
      const RowView<Bits> values = all.template Of<Bits>(1);
      for (std::int64_t rank = team.member; rank < k; rank += team.size) {
        const auto position = static_cast<std::int64_t>(entries[rank].position);
        values.data[rank * values.stride] = input.data[position * input.stride];
        if (has_wide_indices) {
          WriteIndex(all.template Of<std::uint64_t>(2), rank, position);
        } else {
          WriteIndex(all.template Of<std::uint32_t>(2), rank, position);
        }
      }
      __syncthreads();
    }
  }

  template <class Index>
  INFINI_OPS_KERNEL_INLINE static void WriteIndex(const RowView<Index>& indices, std::int64_t rank,
                                                  std::int64_t position) {
    indices.data[rank * indices.stride] = static_cast<Index>(position);
  }

  INFINI_OPS_KERNEL_INLINE Entry EntryAt(const RowView<Bits>& row, std::int64_t at) const {
    const auto key = static_cast<Bits>(key_of(row.data[at * row.stride]));
    return {static_cast<Bits>(key ^ flip), static_cast<std::uint64_t>(at)};
  }

  /// Writes the best `sorted` entries, in any order.
  INFINI_OPS_KERNEL_INLINE void Collect(const RowView<Bits>& row, Entry* entries) const {
    if (sorted == row.width) {
      for (std::int64_t at = threadIdx.x; at < sorted; at += blockDim.x) {
        entries[at] = EntryAt(row, at);
      }
      return;
    }
    __shared__ unsigned count;
    if (threadIdx.x == 0) count = 0;
    Amount wanted = sorted;
    Entry last = {};
    last.key = SelectNumber(row.width, kKeyBits, wanted, [&](std::int64_t at, std::uint64_t& key) {
      key = EntryAt(row, at).key;
      return true;
    });
    last.position =
        SelectNumber(row.width, position_bits, wanted, [&](std::int64_t at, std::uint64_t& place) {
          place = at;
          return EntryAt(row, at).key == last.key;
        });
    for (std::int64_t at = threadIdx.x; at < row.width; at += blockDim.x) {
      const Entry entry = EntryAt(row, at);
      if (!last.Precedes(entry)) entries[atomicAdd(&count, 1U)] = entry;
    }
  }

  /// The input, the values and the indices.
  RowOperands<3> operands;
  std::int64_t rows;
  std::int64_t k;
  /// How many of a row are sorted: k, or all.
  std::int64_t sorted;
  int position_bits;
  bool has_wide_indices;
  Ordering<Bits> key_of;
  /// Turns a signed key into an unsigned one that is least for the best.
  Bits flip;
  Entry* scratch;
};

}  // namespace

template <>
bool NeedsFloat64(const TopkProblem& problem) {
  return problem.input.dtype() == DataType::kFloat64;
}

template <>
void Run(const TopkProblem& problem, const Handle& handle) {
  const Tensor& input = problem.input;
  accelerator::Workspace workspace(input.device(), handle);
  const std::int64_t width = Extent(input, -1);
  const std::int64_t k = Extent(problem.values, -1);
  const std::int64_t sorted = width <= kWidestSortedWhole ? width : k;
  const std::int64_t blocks = std::min(RowCount(input), kMostBlocks);
  auto* const scratch = static_cast<Entry*>(workspace.Take(blocks * sorted * sizeof(Entry)));
  int position_bits = 0;
  while ((width - 1) >> position_bits > 0) ++position_bits;

  VisitType(UIntTypes{}, UnsignedLike(input.dtype()), [&](auto element) {
    using Bits = decltype(element);
    constexpr Bits kSign = Ordering<Bits>::kSign;
    const RankRows<Bits> work{RowOperands<3>({&input, &problem.values, &problem.indices}),
                              RowCount(input),
                              k,
                              sorted,
                              position_bits,
                              problem.indices.element_size() == 8,
                              Ordering<Bits>(input.dtype()),
                              static_cast<Bits>(problem.largest ? kSign - 1 : kSign),
                              scratch};
    const unsigned size = std::max<unsigned>(TeamSizeOfAtLeast(width / 32), kWidestWarp);
    LaunchTeams<kLargestBlock>(work, blocks, size, handle.stream());
  });
}

}  // namespace infini::ops::cuda
