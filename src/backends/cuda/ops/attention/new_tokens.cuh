#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_NEW_TOKENS_CUH_
#define INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_NEW_TOKENS_CUH_

// The step before attention: it stores the new keys and values, and turns the queries.

#include <algorithm>
#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/ops/attention/sequences.cuh"

namespace infini::ops::cuda::attention {

/// The block copies head number `head` from column `first` on. Within one dtype it keeps its bits.
INFINI_OPS_KERNEL_INLINE void CopyHead(const Operand& from, std::int64_t source, const Operand& to,
                                       std::int64_t target, std::int64_t head, std::int64_t first) {
#pragma unroll 1
  for (std::int64_t i = first + threadIdx.x; i < from.size; i += kBlockThreads) {
    if (to.dtype != from.dtype || to.dtype == DataType::kFloat32) {
      to.Store(target, head, i, from.ElementAt(source, i));
    } else {
      static_cast<std::uint16_t*>(to.data)[target + i * to.step] =
          static_cast<const std::uint16_t*>(from.data)[source + i * from.step];
    }
  }
}

class Rotation {
 public:
  Rotation() = default;
  explicit Rotation(const AttentionRotary& rotary)
      : cos_(rotary.cos),
        sin_(rotary.sin),
        pairing_(rotary.pairing),
        pairs_(Extent(rotary.cos, 1)) {}

  /// The block copies a head, turned to `position`.
  INFINI_OPS_KERNEL_INLINE void Copy(const Operand& from, std::int64_t source, const Operand& to,
                                     std::int64_t target, std::int64_t head,
                                     std::int64_t position) const {
#pragma unroll 1
    for (std::int64_t pair = threadIdx.x; pair < pairs_; pair += kBlockThreads) {
      const auto places = PlacesOfPair(pairing_, pair, pairs_);
      const auto turned = RotatePair<DeviceMath<float>>(
          from.ElementAt(source, places.x), from.ElementAt(source, places.y),
          cos_.At(position, pair), sin_.At(position, pair));
      to.Store(target, head, places.x, turned.x);
      to.Store(target, head, places.y, turned.y);
    }
    CopyHead(from, source, to, target, head, 2 * pairs_);
  }

 private:
  Table cos_;
  Table sin_;
  RotaryPairing pairing_ = RotaryPairing::kHalves;
  std::int64_t pairs_ = 0;
};

struct NewTokens {
  Operand k;
  Operand v;
  std::int64_t count = 0;
  std::int64_t key_heads = 0;
  Rotation rotation;
  // The rest is set only with rotary.
  Operand q;
  Operand turned_q;
  std::int64_t queries = 0;
  std::int64_t query_heads = 0;
  std::int64_t query_step = 0;
};

/// A block takes one head of one token, of each operand that has it. Without the second bound,
/// the compiler spills registers to fit more blocks.
static __global__ void __launch_bounds__(kBlockThreads, 1)
    AppendKernel(Sequences sequences, NewTokens fresh, Divisor heads, Divisor tokens,
                 std::int64_t blocks) {
  for (std::int64_t block = blockIdx.x; block < blocks; block += gridDim.x) {
    std::int64_t index = block;
    const std::int64_t head = heads.Split(index);
    const std::int64_t token = tokens.Split(index);
    const auto offset_in = [&](const Operand& operand) {
      return index * operand.batch_strides[0] + operand.OffsetOf(token, head);
    };
    const Sequence sequence = sequences[index];
    if (sequence.keys.begin == sequence.keys.end) continue;
    const std::int64_t end = sequence.keys.end - fresh.count;

    if (token < fresh.queries && head < fresh.query_heads) {
      fresh.rotation.Copy(fresh.q, offset_in(fresh.q), fresh.turned_q, offset_in(fresh.turned_q),
                          head, end + token * fresh.query_step);
    }
    if (token < fresh.count && head < fresh.key_heads) {
      const KeyPlace place = sequences.Locate(sequence, end + token, head);
      if (place.k == kAbsent) continue;
      fresh.rotation.Copy(fresh.k, offset_in(fresh.k), sequences.k, place.k, head, end + token);
      CopyHead(fresh.v, offset_in(fresh.v), sequences.v, place.v, head, 0);
    }
  }
}

/// Queues that step, and returns the queries to attend with. Turned ones are float32, as they are
/// not to be rounded.
inline Tensor Append(const AttentionProblem& problem, const AppendedTokens& appended,
                     const Sequences& sequences, accelerator::Workspace& workspace) {
  NewTokens fresh;
  fresh.k = Operand(appended.k);
  fresh.v = Operand(appended.v);
  fresh.count = Extent(appended.k, 1);
  fresh.key_heads = Extent(appended.k, 2);
  Tensor q = problem.q;
  if (appended.rotary) {
    q = workspace.TakeTensor(q.shape(), DataType::kFloat32);
    fresh.rotation = Rotation(*appended.rotary);
    fresh.q = Operand(problem.q);
    fresh.turned_q = Operand(q);
    fresh.queries = Extent(q, 1);
    fresh.query_heads = Extent(q, 2);
    fresh.query_step = appended.rotary->query_step;
  }
  const std::int64_t heads = std::max(fresh.key_heads, fresh.query_heads);
  const std::int64_t tokens = std::max(fresh.count, fresh.queries);
  if (const std::int64_t blocks = sequences.batch.count() * tokens * heads; blocks > 0) {
    Launch(AppendKernel, blocks, workspace.stream(), sequences, fresh, Divisor(heads),
           Divisor(tokens), blocks);
  }
  return q;
}

}  // namespace infini::ops::cuda::attention

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_ATTENTION_NEW_TOKENS_CUH_
