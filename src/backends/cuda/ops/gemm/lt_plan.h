#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_LT_PLAN_H_
#define INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_LT_PLAN_H_

#include <cublasLt.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "backends/common/plan_cache.h"
#include "backends/cuda/ops/gemm/product.h"

namespace infini::ops::cuda {

/// cuBLASLt's descriptors and chosen algorithm for products of one geometry and alignment.
class LtPlan {
 public:
  LtPlan(cublasLtHandle_t handle, const BlasProduct& product, std::size_t workspace_limit);

  /// False if cuBLASLt has no algorithm for it.
  bool found() const { return choice_count_ > 0; }
  /// The caller's `Workspace` keeps other threads off the plan, whose bias pointer this sets.
  void Run(cublasLtHandle_t handle, const BlasProduct& product,
           accelerator::Workspace& workspace) const;

 private:
  template <class Pointer>
  using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, cublasStatus_t (*)(Pointer)>;
  using Layout = Owned<cublasLtMatrixLayout_t>;

  static Layout Describe(const BlasMatrix& matrix, std::int64_t rows, std::int64_t columns,
                         std::int64_t batch_count);
  static Owned<cublasLtMatmulDesc_t> Describe(const BlasProduct& product);

  Owned<cublasLtMatmulDesc_t> operation_;
  Layout left_;
  Layout right_;
  Layout addend_;
  Layout result_;
  cublasLtMatmulHeuristicResult_t choice_{};
  int choice_count_ = 0;
};

using LtPlans = accelerator::PlanCache<LtPlan, 20>;

/// All that a plan depends on.
LtPlans::Key KeyOf(int device, const BlasProduct& product, std::size_t workspace_limit);

/// Queues the product, or does nothing and returns false if cuBLASLt has no algorithm for it.
bool TryLt(const BlasProduct& product, accelerator::Workspace& workspace);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_GEMM_LT_PLAN_H_
