#ifndef INFINI_OPS_BACKENDS_ONEDNN_OPS_GEMM_GEMM_H_
#define INFINI_OPS_BACKENDS_ONEDNN_OPS_GEMM_GEMM_H_

#include <cstdint>

#include "infini/ops/handle.h"
#include "ops/gemm.h"

namespace infini::ops::onednn {

void RunGemm(const GemmProblem& problem, const Handle& handle);

/// The CPU's epilogue turns `sums` into the part of y from that element on.
struct FinishedTile {
  const GemmProblem& problem;  // Of one batch.
  const Tensor& sums;          // Its rows hold whole vectors, and are overwritten.
  std::int64_t top;
  std::int64_t left;
};

}  // namespace infini::ops::onednn

#endif  // INFINI_OPS_BACKENDS_ONEDNN_OPS_GEMM_GEMM_H_
