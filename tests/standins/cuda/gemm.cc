#include "cuda/gemm.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/call.h"
#include "common/memory.h"
#include "common/workspace.h"
#include "cuda/gemm_checks.h"

namespace standin {
namespace {

// The slices of k whose sums a reduced-precision reduction adds up in the result's type.
constexpr std::int64_t kSplitLength = 32;

double At(const Matrices& matrices, std::int64_t batch, std::int64_t row, std::int64_t column) {
  return Load(matrices.type, matrices.data, matrices.Offset(batch, row, column));
}

std::vector<double> PackRows(const Matrices& matrices, std::int64_t batch, Arithmetic arithmetic) {
  std::vector<double> packed;
  packed.reserve(matrices.rows * matrices.columns);
  for (std::int64_t row = 0; row < matrices.rows; ++row) {
    for (std::int64_t column = 0; column < matrices.columns; ++column) {
      const double value = At(matrices, batch, row, column);
      packed.push_back(arithmetic == Arithmetic::kTf32 ? RoundToTf32(float(value)) : value);
    }
  }
  return packed;
}

// Rounds the running sum only where the arithmetic is known to be coarser than float32.
double Dot(const Gemm& gemm, const double* a, const double* b) {
  const std::int64_t k = gemm.a.columns;
  std::int64_t slice = k;
  FloatType sum_type = ScalarType(gemm.arithmetic);
  if (gemm.arithmetic == Arithmetic::kFloat16) {
    slice = 1;
  } else if (gemm.reduces_in_result_type && k > kSplitLength) {
    slice = kSplitLength;
    sum_type = gemm.d.type;
  }
  double sum = 0;
  for (std::int64_t i = 0; i < k; i += slice) {
    sum = RoundTo(sum_type, std::inner_product(a + i, a + std::min(i + slice, k), b + i, sum));
  }
  return sum;
}

void Multiply(const Gemm& gemm, std::int64_t batch) {
  const std::int64_t k = gemm.a.columns;
  const std::vector<double> a_rows = PackRows(gemm.a, batch, gemm.arithmetic);
  const std::vector<double> b_columns = PackRows(gemm.b.Transposed(), batch, gemm.arithmetic);
  for (std::int64_t column = 0; column < gemm.d.columns; ++column) {
    for (std::int64_t row = 0; row < gemm.d.rows; ++row) {
      double value = gemm.alpha * Dot(gemm, a_rows.data() + row * k, b_columns.data() + column * k);
      if (gemm.rounds_product_first) value = RoundTo(gemm.d.type, value);
      if (gemm.reads_c) value += gemm.beta * At(gemm.c, batch, row, column);
      if (gemm.bias.data != nullptr) value += At(gemm.bias, batch, row, 0);
      if (gemm.activation != nullptr) value = gemm.activation(value);
      Store(gemm.d.type, value, const_cast<void*>(gemm.d.data), gemm.d.Offset(batch, row, column));
    }
  }
}

}  // namespace

void ReadScalars(const void* alpha, const void* beta, Gemm& gemm) {
  for (const void* scalar : {alpha, beta}) {
    Require(scalar != nullptr && FindAllocation(scalar) == nullptr,
            "alpha and beta must be in host memory");
  }
  gemm.alpha = Load(ScalarType(gemm.arithmetic), alpha);
  gemm.beta = Load(ScalarType(gemm.arithmetic), beta);
  gemm.reads_c = gemm.beta != 0;
}

void EnqueueGemm(Stream stream, const Gemm& gemm) {
  RequireValidLayouts(gemm);
  RequireOperandsOnDevice(gemm);
  RequireResultOverlapsNothing(gemm);
  EnqueueWithWorkspace(stream, gemm.workspace.data, gemm.workspace.bytes, [gemm] {
    RequireOperandsOnDevice(gemm);
    for (std::int64_t batch = 0; batch < gemm.batches; ++batch) Multiply(gemm, batch);
  });
}

}  // namespace standin
