#ifndef INFINI_OPS_OPS_SAMPLING_H_
#define INFINI_OPS_OPS_SAMPLING_H_

// The draw of one token. Every back end follows these steps, so a seed gives the same token on all
// of them, but for rounding where a sum meets its bound.
//
// 1. Tokens are ranked by logit, largest first, and equal logits (-0 and 0 too) by index, lowest
//    first. If any logit is NaN, or the largest, m, is -inf, the token is `kNoToken`.
// 2. If m is +inf, or the temperature is not above 0, the token is the first in rank.
// 3. A token's weight is exp((logit - m) / temperature), and 0 for -inf. A mass is a sum of
//    weights.
// 4. If 0 < top_k < V, the first top_k in rank are kept; else all are.
// 5. If 0 < top_p < 1, of those the shortest prefix in rank stays whose mass is at least top_p
//    times the mass that step 4 kept or, if `joint`, times that of the whole row. All stay if they
//    fall short.
// 6. With u = `UniformDraw(seed, offset + row * offset_step)`, the token is the first in order of
//    index at which the running mass of the kept tokens exceeds u times their whole mass. It never
//    has weight 0: if rounding leaves the sum short, it is the last kept token with any weight.
//
// So what is kept is always "every logit above a threshold, and those equal to it up to an index".
// A radix selection on the logits' bits finds that, with a histogram of counts for step 4 and of
// masses for step 5, and step 6 is one scan. Nothing is sorted. Sums that are made in no fixed
// order, as by atomics, should be in fixed point, to keep the token the same from run to run.

#include <cstdint>
#include <optional>

#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "ops/host_values.h"

namespace infini::ops {

inline constexpr std::int64_t kNoToken = -1;

/// A setting with a value for each row of the output.
template <class Scalar>
struct PerRow {
  /// For all rows, if there is no tensor.
  Scalar scalar;
  /// `[B]`, perhaps with stride 0, and perhaps on the host though the logits are on a device. It
  /// has any float dtype if `Scalar` is double, else one of `IndexTypes`, converted modulo 2^64.
  std::optional<Tensor> tensor = std::nullopt;

  /// Not for a tensor on a device.
  Scalar OnHost(std::int64_t row) const {
    return tensor ? NumberAt<Scalar>(*tensor, row * tensor->stride(0)) : scalar;
  }
};

struct SamplingProblem {
  /// `[R, V]`, of any float dtype, with 0 < V < 2^31.
  Tensor logits;
  /// `[B]`, of any integer dtype that holds V - 1.
  Tensor out;
  /// `[B]`, of `IndexTypes`: the row of `logits` for each of `out`. Without it, B = R. The CPU
  /// refuses one that is out of range; a device gives `kNoToken`.
  std::optional<Tensor> indices = std::nullopt;
  PerRow<std::int64_t> top_k = {0};
  PerRow<double> top_p = {1};
  /// The CPU refuses a negative one or NaN in the tensor.
  PerRow<double> temperature = {1};
  PerRow<std::uint64_t> seed = {0};
  PerRow<std::uint64_t> offset = {0};
  /// 0 if the seed or the offset tells the rows apart, else 1.
  std::uint64_t offset_step = 1;
  /// Whether the caller gave no seed, so that `seed` was drawn for this call.
  bool has_random_seed = false;
  bool joint = false;
  /// If set, the CPU refuses NaN in a row that is drawn from; a device gives `kNoToken` for it.
  bool check_nan = false;
  /// In [0, 1]. If given, it takes the place of steps 5 and 6: the token is the first in rank at
  /// which the running mass is at least `quantile` times the lesser of the mass that step 4 kept
  /// and top_p times that of the whole row. top_p is then a scalar in [0, 1].
  std::optional<double> quantile = std::nullopt;

  bool empty() const { return out.numel() == 0; }
};

SamplingProblem Check(const Arguments<TopKTopPSamplingFromLogits>& args);
/// The row of `logits` for this row of `out`, from indices on the host. Refuses one out of range.
std::int64_t RowOfLogits(const SamplingProblem& problem, std::int64_t row);
void CheckValues(const SamplingProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_H_
