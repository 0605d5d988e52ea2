#ifndef INFINI_OPS_OPS_FUSED_MOE_H_
#define INFINI_OPS_OPS_FUSED_MOE_H_

#include "infini/ops/operators/fused_moe.h"
#include "ops/activation.h"

namespace infini::ops {

/// One of an expert's two products.
struct ExpertWeights {
  Tensor stack;  // [E, K, N]
  /// If set, the stack is not strided but this.
  const detail::Pack* opaque;
};

/// The floats are each one of `ModelTypes`. `out` is apart from `x`, or the same view.
struct FusedMoeProblem {
  Tensor x;  // [T, H]
  ExpertWeights gate_up;
  ExpertWeights down;
  Tensor topk_weights;  // [T, slots]
  /// `[T, slots]`, int32 or int64. The kernel checks them, and skips those that are -1.
  Tensor topk_ids;
  Activation activation;
  Tensor out;  // [T, H]

  bool empty() const { return out.numel() == 0; }
  Device flagged_device() const { return out.device(); }
};

FusedMoeProblem Check(const Arguments<FusedMoe>& args);
void CheckValues(const FusedMoeProblem& problem);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_FUSED_MOE_H_
