#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_TILE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_TILE_H_

// The micro-kernel of the blocked path.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/cpu/ops/gemm/lookahead.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The sums take three quarters of the registers; a row of B and a value of A take the rest.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kRegisters / 8;
template <class T>
inline constexpr std::int64_t kTileColumns = kTileVectors * kLanes<T>;

/// `sums = a @ b`, plus `earlier` unless that is null; it may be `sums`. A 16-bit b is widened as
/// it is read. Each sum takes its steps in order, so its bits depend neither on the size of the
/// tile nor on how it fetches.
template <class F, class B>
struct Tile {
  const F* a;
  std::int64_t a_pitch;
  const B* b;
  std::int64_t b_pitch;
  std::int64_t steps;
  std::int64_t columns;     // In whole vectors, unless the ISA has masks.
  const SumOf<F>* earlier;  // Its rows are `kTileColumns` apart.
  SumOf<F>* sums;
  std::int64_t sums_pitch;
  Lookahead lookahead;
};

/// How much a tile fetches ahead. One that does has all its columns, and b's rows have no gaps.
enum class Fetch : std::uint8_t {
  kNothing,
  kTrickle,  // Up to a quarter as much as it reads of b.
  kStream,   // Up to as much.
};

/// The last vector has `last_lanes` columns.
template <int kRows, int kVectors, class F, class B>
INFINI_OPS_SIMD_INLINE void AddStep(const F* const (&a)[kRows], std::int64_t step, const B* b,
                                    std::int64_t last_lanes,
                                    Vector<SumOf<F>> (&sums)[kRows][kVectors]) {
  Vector<F> row[kVectors];
  INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
    row[j] = Load(b + j * kLanes<F>, j + 1 < kVectors ? kLanes<F> : last_lanes);
  }
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    const Vector<F> factor = Splat(a[i][step]);
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) sums[i][j] =
        Fma(factor, row[j], sums[i][j]);
  }
}

template <class F, class B, int kRows, int kVectors, Fetch kFetch>
void MultiplyTile(const Tile<F, B>& tile) {
  Vector<SumOf<F>> sums[kRows][kVectors];
  const F* a[kRows];
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    a[i] = tile.a + i * tile.a_pitch;
    INFINI_OPS_UNROLL for (auto& sum : sums[i]) sum = Vector<SumOf<F>>{};
  }

  const std::int64_t last_lanes = kHasMasks && kFetch == Fetch::kNothing
                                      ? tile.columns - (kVectors - 1) * kLanes<F>
                                      : kLanes<F>;
  const B* b = tile.b;
  std::int64_t step = 0;
  if constexpr (kFetch != Fetch::kNothing) {
    constexpr std::int64_t kWidth = kTileColumns<F>;
    constexpr int kFetched =
        kStepsPerTurn * kWidth * kBytes<B> / (kFetch == Fetch::kStream ? 1 : 4);
    const std::int64_t last = tile.steps - tile.steps % kStepsPerTurn;
    const std::int64_t advance = tile.lookahead.advance;
    for (std::intptr_t ahead = tile.lookahead.address; step < last; ahead += tile.lookahead.skip) {
      const std::int64_t end = std::min(last, step + tile.lookahead.turns_per_run * kStepsPerTurn);
      do {
        INFINI_OPS_UNROLL for (int byte = 0; byte < kFetched; byte += kCacheLineBytes) {
          Prefetch<2>(nullptr, ahead + byte);
        }
        AddStep(a, step, b, last_lanes, sums);
        AddStep(a, step + 1, b + kWidth, last_lanes, sums);
        ahead += advance;
        b += kStepsPerTurn * kWidth;
      } while ((step += kStepsPerTurn) < end);
    }
  }
  // Two loops, so that neither tests for a mask.
  if (last_lanes < kLanes<F>) {
    for (; step < tile.steps; ++step, b += tile.b_pitch) AddStep(a, step, b, last_lanes, sums);
  } else {
    for (; step < tile.steps; ++step, b += tile.b_pitch) AddStep(a, step, b, kLanes<F>, sums);
  }

  const SumOf<F>* const earlier = tile.earlier;
  if (earlier) {
    INFINI_OPS_UNROLL for (int s = 0; s < kRows * kVectors; ++s) {
      sums[s / kVectors][s % kVectors] +=
          Load(earlier + s / kVectors * kTileColumns<F> + s % kVectors * kLanes<F>);
    }
  }
  SumOf<F>* const out = tile.sums;
  const std::int64_t pitch = tile.sums_pitch;
  INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
    INFINI_OPS_UNROLL for (int j = 0; j < kVectors; ++j) {
      Store(out + i * pitch + j * kLanes<F>, sums[i][j], j + 1 < kVectors ? kLanes<F> : last_lanes);
    }
  }
}

template <class F, class B, int kVectors, Fetch kFetch>
inline constexpr auto kTilesByRows = []<int... kRow>(std::integer_sequence<int, kRow...>) {
  return std::array{MultiplyTile<F, B, kRow + 1, kVectors, kFetch>...};
}(std::make_integer_sequence<int, kTileRows>{});

/// Runs the kernel for a tile of this size, so that an edge wastes less than one vector a row.
/// Narrow tiles fetch nothing: they are too few to be worth the code. A 16-bit b always streams.
template <class F, class B>
void MultiplyTile(const Tile<F, B>& tile, std::int64_t rows, Fetch fetch) {
  if (kIsHalf<B> || fetch == Fetch::kStream) {
    return kTilesByRows<F, B, kTileVectors, Fetch::kStream>[rows - 1](tile);
  }
  if constexpr (!kIsHalf<B>) {
    if (fetch == Fetch::kTrickle && tile.columns == kTileColumns<F>) {
      return kTilesByRows<F, B, kTileVectors, Fetch::kTrickle>[rows - 1](tile);
    }
    static constexpr auto kTiles = []<int... kVector>(std::integer_sequence<int, kVector...>) {
      return std::array{kTilesByRows<F, B, kVector + 1, Fetch::kNothing>...};
    }(std::make_integer_sequence<int, kTileVectors>{});
    kTiles[(tile.columns - 1) / kLanes<F>][rows - 1](tile);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_TILE_H_
