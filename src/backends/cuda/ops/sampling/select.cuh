#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SELECT_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SELECT_CUH_

// Radix selection: finds the token at which a running count or mass reaches a bound, in rank or in
// order of index. Each round is one pass over the tokens that are left.

#include <cstdint>
#include <type_traits>

#include "backends/cuda/largest.cuh"
#include "backends/cuda/ops/sampling/histogram.cuh"

namespace infini::ops::cuda::sampling {

enum class Axis { kKey, kIndex };
enum class Measure { kCount, kMass };

/// One row, whose largest logit is finite. The whole block calls each function.
template <class T>
struct Selector {
  using C = ComputeType<T>;
  using Key = typename Ordering<T>::Key;
  using Distance = std::make_unsigned_t<Key>;

  /// Those within both ranges, ends included. With the lowest key, they end at `last_tie`.
  struct Tokens {
    Key highest;
    Key lowest;
    int first;
    int last;
    int last_tie;
  };

  /// Tokens in bins of 2^shift keys, highest first, or of as many indices.
  struct Tally {
    Histogram histogram;
    int shift;
  };

  INFINI_OPS_KERNEL_INLINE Tally Count(const Tokens& tokens, Axis axis, Measure measure) const {
    return CountPass(*this, tokens, axis, measure);
  }

  /// The tokens with the one key, or the one index, at which the running sum reaches `wanted`.
  /// Takes from that the sum of those before them. `tally` is the last one made, and is theirs.
  INFINI_OPS_KERNEL_INLINE Tokens Narrow(Tokens tokens, Tally tally, Axis axis, Measure measure,
                                         Amount& wanted) const {
    for (;; tally = Count(tokens, axis, measure)) {
      const Histogram::Place place = tally.histogram.Find(wanted);
      wanted -= place.before;
      const Distance skipped = static_cast<Distance>(place.bin) << tally.shift;
      const Distance in_bin = (Distance{1} << tally.shift) - 1;
      if (axis == Axis::kKey) {
        tokens.highest = static_cast<Key>(tokens.highest - skipped);
      } else {
        tokens.first += static_cast<int>(skipped);
      }
      if (in_bin < LengthOf(tokens, axis)) {
        if (axis == Axis::kKey) {
          tokens.lowest = static_cast<Key>(tokens.highest - in_bin);
          tokens.last_tie = tokens.last;
        } else {
          tokens.last = tokens.first + static_cast<int>(in_bin);
        }
      }
      if (tally.shift == 0) return tokens;
    }
  }

  /// The shortest prefix in rank whose sum reaches `wanted`. `tally` is by key, as for `Narrow`.
  INFINI_OPS_KERNEL_INLINE Tokens Prefix(Tokens tokens, const Tally& tally, Measure measure,
                                         Amount wanted) const {
    const Tokens ties = Narrow(tokens, tally, Axis::kKey, measure, wanted);
    const Tally by_index = Count(ties, Axis::kIndex, measure);
    tokens.lowest = ties.lowest;
    tokens.last_tie = Narrow(ties, by_index, Axis::kIndex, measure, wanted).first;
    return tokens;
  }

  RowView<T> logits;
  Ordering<T> key_of;
  C peak;
  /// log2(e) / temperature, which is finite.
  C steepness;
  /// The weight of the peak.
  C unit;

 private:
  INFINI_OPS_KERNEL_INLINE static Distance LengthOf(const Tokens& tokens, Axis axis) {
    if (axis == Axis::kIndex) return tokens.last - tokens.first;
    return static_cast<Distance>(tokens.highest) - static_cast<Distance>(tokens.lowest);
  }

  INFINI_OPS_KERNEL_INLINE Amount WeightOf(C logit) const {
    // Finite, as the steepness may be 0.
    const C depth = Greatest{}(logit - peak, -kLargestFinite<C>);
    return static_cast<Amount>(DeviceMath<C>::Exp2(depth * steepness) * unit);
  }

  /// A copy of the selector travels in registers; `this` would put it in local memory.
  INFINI_OPS_KERNEL_CALL static Tally CountPass(Selector self, Tokens tokens, Axis axis,
                                                Measure measure) {
    constexpr int kLanes = Pack<T>::kLanes;
    const Distance length = LengthOf(tokens, axis);
    int shift = 0;
    while (length >> shift >= Histogram::kMostBins) ++shift;
    Histogram histogram(static_cast<int>(length >> shift) + 1);

    // Neighbours often share a bin, and then share an atomic.
    int bin = 0;
    Amount pending = 0;
    const std::int64_t start = self.logits.AlignedStart();
    const std::int64_t first_pack = (tokens.first - start) / kLanes + threadIdx.x;
    for (std::int64_t column = start + first_pack * kLanes; column <= tokens.last;
         column += std::int64_t{blockDim.x} * kLanes) {
      const Pack<T> pack = self.logits.Load(column);
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane) {
        const Key key = self.key_of(pack.BitsAt(lane));
        if (key < tokens.lowest || key > tokens.highest) continue;
        const std::int64_t index = column + lane;
        if (index < tokens.first || index > tokens.last) continue;
        if (key == tokens.lowest && index > tokens.last_tie) continue;

        const Distance place = axis == Axis::kIndex ? static_cast<Distance>(index - tokens.first)
                                                    : static_cast<Distance>(tokens.highest) - key;
        if (static_cast<int>(place >> shift) != bin) {
          Histogram::Add(bin, pending);
          bin = static_cast<int>(place >> shift);
          pending = 0;
        }
        pending += measure == Measure::kMass ? self.WeightOf(pack[lane]) : 1;
      }
    }
    Histogram::Add(bin, pending);
    histogram.Close();
    return {histogram, shift};
  }
};

}  // namespace infini::ops::cuda::sampling

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_SAMPLING_SELECT_CUH_
