#ifndef INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCORES_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCORES_H_

// From dot products to softmax weights, whichever way the lanes run.

#include <cstdint>
#include <limits>
#include <numbers>

#include "backends/cpu/ops/attention/order.h"
#include "backends/cpu/ops/attention/rows.h"
#include "backends/cpu/simd/math.h"
#include "backends/cpu/simd/reduce.h"

namespace infini::ops::cpu::INFINI_OPS_ISA::attention {

/// The maximum of no scores. It is finite, so that a hidden score less it is -inf and not NaN.
inline constexpr float kNoMaximum = std::numeric_limits<float>::lowest();

using Scores = Bundle<float>;
inline constexpr std::int64_t kBundleWidth = kBundleVectors * kWidth;

INFINI_OPS_SIMD_INLINE Scores LoadScores(const float* from, std::int64_t pitch = kWidth) {
  Scores scores;
  INFINI_OPS_UNROLL for (int j = 0; j < kBundleVectors; ++j) {
    scores.vectors[j] = Load(from + j * pitch);
  }
  return scores;
}

INFINI_OPS_SIMD_INLINE void StoreScores(float* to, const Scores& scores,
                                        std::int64_t pitch = kWidth) {
  INFINI_OPS_UNROLL for (int j = 0; j < kBundleVectors; ++j) {
    Store(to + j * pitch, scores.vectors[j]);
  }
}

/// Of four chains that took turns. It comes out the same whichever had the first turn.
template <class Chains>
INFINI_OPS_SIMD_INLINE auto SumOfChains(const Chains& chains) {
  static_assert(kBundleVectors == 4);
  return (chains[0] + chains[2]) + (chains[1] + chains[3]);
}

INFINI_OPS_SIMD_INLINE Floats MaxOf(const Scores& scores) {
  return Max(Max(scores.vectors[0], scores.vectors[1]), Max(scores.vectors[2], scores.vectors[3]));
}

/// exp(x) for x up to 0, or NaN.
INFINI_OPS_SIMD_INLINE Scores Weights(const Scores& x) {
  // Smaller weights count as 0: their products could be subnormal, which is very slow.
  const Floats least = Splat(-100.0F);
  const Scores powers = x * std::numbers::log2e_v<float>;
  const Scores clamped = Scores::Zip([least](Floats power) { return Max(power, least); }, powers);
  const auto select = [least](Floats power, Floats weight) {
    // Only AVX-512's Exp2 keeps a NaN.
    if constexpr (kIsa != Isa::kAvx512) weight = power == power ? weight : power;
    return power < least ? Floats{} : weight;
  };
  return Scores::Zip(select, powers, BundleMath<float>::Exp2(clamped));
}

[[gnu::noinline]] inline Floats Weights(Floats x) {
  return Weights(Scores::Zip([x] { return x; })).vectors[0];
}

/// Replaces the scores in `count` vectors, rounded up to bundles, by `cap * tanh(score / cap)`.
inline void ApplySoftcap(float* scores, std::int64_t count, std::int64_t pitch, float cap) {
  using Math = BundleMath<float>;
  for (std::int64_t i = 0; i < count; i += kBundleVectors) {
    const Scores score = LoadScores(scores + i * pitch, pitch);
    const Scores x = Math::Abs(score * (1 / cap));
    const Scores e = Weights(x * -2.0F);
    const Scores far = Math::Divide(-e + 1.0F, e + 1.0F) * cap;
    // Near 0 that cancels, and Taylor's series takes over.
    const Scores near =
        score * Polynomial<Math>(x * x, 62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F);
    const Scores signed_far = Math::IfLess(score, Math::Splat(0), -far, far);
    StoreScores(scores + i * pitch, Math::IfLess(x, Math::Splat(0.25F), near, signed_far), pitch);
  }
}

/// The window and ALiBi, for the keys from `first_key` on. A pair's `offset` is the key, counted
/// from there, less the row's entry in `Block::tokens`: small enough to be exact in a float.
class PositionRule {
 public:
  PositionRule(const Block& block, std::int64_t first_key)
      : ahead_(static_cast<float>(first_key - block.position)),
        least_(static_cast<float>(block.position - first_key - block.problem.window.left)),
        most_(static_cast<float>(block.position - first_key + block.problem.window.right)),
        has_alibi_(block.problem.alibi_slopes.has_value()) {}

  /// Whether it changes any score with an offset in this range.
  bool Touches(std::int64_t least, std::int64_t most) const {
    return has_alibi_ || static_cast<float>(least) < least_ || static_cast<float>(most) > most_;
  }

  INFINI_OPS_SIMD_INLINE Floats operator()(Floats scores, Floats offset, Floats slope) const {
    scores += AlibiBias(slope, offset + ahead_);
    scores = offset < least_ ? Splat(kHidden) : scores;
    return offset > most_ ? Splat(kHidden) : scores;
  }

 private:
  float ahead_;
  float least_;
  float most_;
  bool has_alibi_;
};

/// A mask of this or less marks padding, which may hold anything. It is float16's lowest value,
/// since transformers writes a dtype's lowest for -inf.
inline constexpr float kPaddingMask = -65504;

/// Padding stays hidden even if its score is NaN or infinite.
INFINI_OPS_SIMD_INLINE Floats Masked(Floats scores, Floats mask) {
  const Floats sum = scores + mask;
  const Floats of_padding = sum < -kHidden ? sum : mask;
  return mask <= kPaddingMask ? of_padding : sum;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA::attention

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_ATTENTION_SCORES_H_
