// The one matrix product behind every vendor's BLAS and cuBLASLt.

#ifndef INFINI_OPS_TESTS_STANDINS_CUDA_GEMM_H_
#define INFINI_OPS_TESTS_STANDINS_CUDA_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "common/floats.h"
#include "common/streams.h"

namespace standin {

enum class Arithmetic { kFloat16, kTf32, kFloat32, kFloat64, kInt32 };

// The type of the sums, and so of alpha and beta.
constexpr FloatType ScalarType(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFloat16) return FloatType::kFloat16;
  if (arithmetic == Arithmetic::kInt32) return FloatType::kInt32;
  return arithmetic == Arithmetic::kFloat64 ? FloatType::kFloat64 : FloatType::kFloat32;
}

// A batch of matrices, stored by columns unless transposed. All sizes count elements.
struct Matrices {
  const void* data;
  FloatType type;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  std::int64_t batch_stride;
  bool transposed;

  std::int64_t StoredRows() const { return transposed ? columns : rows; }
  std::int64_t StoredColumns() const { return transposed ? rows : columns; }

  Matrices Transposed() const {
    return {data, type, columns, rows, leading, batch_stride, !transposed};
  }

  std::int64_t Offset(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    return batch * batch_stride + (transposed ? row * leading + column : column * leading + row);
  }
};

struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

// D = activation(alpha A B + beta C + bias).
struct Gemm {
  Matrices a, b, c, d;
  std::int64_t batches;
  Arithmetic arithmetic;
  double alpha = 1;
  double beta = 0;
  bool reads_c = false;
  bool reduces_in_result_type = false;
  bool rounds_product_first = false;  // To the result's type, before C or a bias is added.
  Workspace workspace = {};
  Matrices bias = {};  // One column, if it has data.
  double (*activation)(double) = nullptr;
};

// Reads alpha and beta from the host, in the width that the arithmetic gives them.
void ReadScalars(const void* alpha, const void* beta, Gemm& gemm);

// Checks the product now, and its memory again when the stream comes to compute it.
void EnqueueGemm(Stream stream, const Gemm& gemm);

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_CUDA_GEMM_H_
