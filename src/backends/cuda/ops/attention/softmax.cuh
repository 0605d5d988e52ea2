#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SOFTMAX_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SOFTMAX_CUH_

// From dot products to weights, a tile of keys at a time; and from splits to the result.

#include <cstdint>

#include "backends/cuda/ops/attention/plan.cuh"
#include "backends/cuda/reduce.cuh"

namespace infini::ops::cuda::attention {

/// The maximum of no scores. It is finite, so that a hidden score less it is -inf and not NaN.
inline constexpr float kNoMaximum = -kLargestFinite<float>;

INFINI_OPS_KERNEL_INLINE float Weight(float score, float maximum) {
  return DeviceMath<float>::Exp2((score - maximum) * kLog2OfE<float>);
}

/// A thread's part in the softmax of one of a task's `kRows` rows, which neighbouring lanes share.
/// The whole block calls each function.
template <int kRows>
class RunningSoftmax {
 public:
  template <class Task>
  INFINI_OPS_KERNEL_INLINE RunningSoftmax(const Plan& plan, const Task& task) {
    if (row() >= task.rows) return;
    const Query query = task.QueryOf(plan, row());
    position_ = task.sequence.first_position + query.token;
    if (plan.slopes.given) slope_ = plan.slopes.At(task.sequence.index, query.head);
    if (plan.mask.data != nullptr) mask_offset_ = task.mask_offsets[row()];
  }

  /// Turns `product_at(row, key)` into a weight for the first `count` keys of the tile at `first`,
  /// and sets the task's factors.
  template <class Task, class ProductAt>
  INFINI_OPS_KERNEL_INLINE void Weigh(const Plan& plan, Task& task, std::int64_t first, int count,
                                      const ProductAt& product_at) {
    if (row() >= task.rows) count = 0;
    float maximum = maximum_;
#pragma unroll 1
    for (int key = lane(); key < count; key += kLanes) {
      float& value = product_at(row(), key);
      value = task.k_offsets[key] == kAbsent ? kHidden
                                             : Score(plan, value * task.score_scale, first + key);
      maximum = fmaxf(maximum, value);
    }
    maximum = GroupReduce(maximum, Greatest{}, kLanes);

    float sum = 0;
    for (int key = lane(); key < count; key += kLanes) {
      float& value = product_at(row(), key);
      value = Weight(value, maximum);
      sum += value;
    }
    const float factor = Weight(maximum_, maximum);
    if (lane() == 0) task.factors[row()] = factor;
    maximum_ = maximum;
    own_sum_ = fmaf(own_sum_, factor, sum);
  }

  template <class Task>
  INFINI_OPS_KERNEL_INLINE void End(const Plan& plan, Task& task) const {
    const float sum = GroupReduce(own_sum_, Plus{}, kLanes);
    if (lane() == 0 && row() < task.rows) task.EndRow(plan, row(), maximum_, sum);
  }

 private:
  static constexpr int kLanes = kBlockThreads / kRows;
  static_assert(kLanes <= kShuffleLanes);

  INFINI_OPS_KERNEL_INLINE static int row() { return threadIdx.x / kLanes; }
  INFINI_OPS_KERNEL_INLINE static int lane() { return threadIdx.x % kLanes; }

  /// A hidden key stays hidden even if its score is NaN.
  INFINI_OPS_KERNEL_INLINE float Score(const Plan& plan, float score, std::int64_t key) const {
    if (!Sees(plan.window, position_, key)) return kHidden;
    if (plan.softcap > 0) score = plan.softcap * tanhf(score / plan.softcap);
    if (plan.slopes.given) score += AlibiBias(slope_, static_cast<float>(key - position_));
    if (plan.mask.data == nullptr) return score;
    const float bias = plan.MaskAt(mask_offset_, key);
    return bias == kHidden ? kHidden : score + bias;
  }

  std::int64_t position_ = 0;
  std::int64_t mask_offset_ = 0;
  float slope_ = 0;
  float maximum_ = kNoMaximum;
  float own_sum_ = 0;
};

/// A block merges the splits of one row, a thread for each column, always in the same order.
static __global__ void __launch_bounds__(kBlockThreads) MergeKernel(Plan plan) {
  const auto heads = static_cast<unsigned>(plan.key_heads * plan.group);
  const auto tokens = static_cast<unsigned>(plan.most_queries);
  const Query query{blockIdx.x / heads % tokens, blockIdx.x % heads};
  const Sequence sequence = plan.sequences[blockIdx.x / heads / tokens];
  if (query.token >= sequence.queries) return;

  const float* const first = plan.partials + plan.PartialOffset(sequence, query, 0);
  const std::int64_t pitch = Plan::kTotals + plan.out.size;
  __shared__ float weights[kMostSplits];
  static_assert(kMostSplits <= kBlockThreads);
  const float* const own = threadIdx.x < plan.splits ? first + threadIdx.x * pitch : nullptr;
  const float maximum = BlockReduce(own ? own[0] : kNoMaximum, Greatest{});
  const float weight = own ? own[1] * Weight(own[0], maximum) : 0;
  const float sum = BlockReduce(weight, Plus{});
  if (own) weights[threadIdx.x] = sum == 0 ? 0 : weight / sum;
  __syncthreads();

  if (threadIdx.x == 0 && plan.lse.data != nullptr) {
    plan.lse.Write(plan.OffsetOf(plan.lse, sequence, query), maximum + logf(sum));
  }
  const std::int64_t offset = plan.OffsetOf(plan.out, sequence, query);
#pragma unroll 1
  for (std::int64_t column = threadIdx.x; column < plan.out.size; column += kBlockThreads) {
    float result = 0;
    for (int split = 0; split < plan.splits; ++split) {
      result = fmaf(weights[split], first[split * pitch + Plan::kTotals + column], result);
    }
    plan.out.Write(offset + column * plan.out.step, result);
  }
}

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_SOFTMAX_CUH_
