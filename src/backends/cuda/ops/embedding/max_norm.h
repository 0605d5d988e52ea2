#ifndef INFINI_OPS_BACKENDS_CUDA_OPS_EMBEDDING_MAX_NORM_H_
#define INFINI_OPS_BACKENDS_CUDA_OPS_EMBEDDING_MAX_NORM_H_

#include "infini/ops/handle.h"
#include "ops/embedding.h"

namespace infini::ops::cuda {

/// Queues the scaling of the weight's rows that the problem's `max_norm` asks for.
void LimitNorms(const EmbeddingProblem& problem, const Handle& handle);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_OPS_EMBEDDING_MAX_NORM_H_
