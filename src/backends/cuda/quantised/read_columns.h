#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_READ_COLUMNS_H_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_READ_COLUMNS_H_

#include <cstdint>

#include "backends/cuda/quantised/matrix.h"

namespace infini::ops::cuda {

/// Queues the writing of `out[..., :]`, of any float, with column `indices[..., 0]` of the `n` that
/// the matrix has. Without indices, `out` has a row for each column.
void ReadColumns(const MatrixView& matrix, const Tensor* indices, std::int64_t n, const Tensor& out,
                 const Handle& handle);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_READ_COLUMNS_H_
