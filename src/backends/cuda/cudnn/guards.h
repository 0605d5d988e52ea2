#ifndef INFINI_OPS_BACKENDS_CUDA_CUDNN_GUARDS_H_
#define INFINI_OPS_BACKENDS_CUDA_CUDNN_GUARDS_H_

// Our kernels on either side of cuDNN's, which trusts its indices and lets NaN out of slots that no
// query sees. The first withholds what it must not get; the shared kernel then does the rest.

#include <cstdint>

#include "backends/common/workspace.h"
#include "backends/cuda/cudnn/shape.h"

namespace infini::ops::cuda::cudnn {

/// In scratch memory, with an entry for each of the shape's sequences.
struct Tables {
  /// Both 0 for a sequence that is withheld: one with a bad index, or a query that sees no key.
  std::int32_t* query_counts;
  std::int32_t* key_counts;
  /// Where each sequence starts, in elements, and then where the last ends. They never fall. Null
  /// for a tensor that is not ragged.
  std::int32_t* q_offsets;
  std::int32_t* k_offsets;
  std::int32_t* v_offsets;
  std::int32_t* out_offsets;
  /// `pages_per_sequence` for each, all in range.
  std::int32_t* pages;
  /// Whether the shared kernel has to look at the sequence.
  std::int32_t* is_doubtful;
};

Tables MakeTables(const AttentionProblem& problem, const Shape& shape,
                  accelerator::Workspace& workspace);

/// Computes the sequences that were withheld, and again each tile of rows that came out with NaN.
void Repair(const AttentionProblem& problem, const Tables& tables,
            accelerator::Workspace& workspace);

}  // namespace infini::ops::cuda::cudnn

#endif  // INFINI_OPS_BACKENDS_CUDA_CUDNN_GUARDS_H_
