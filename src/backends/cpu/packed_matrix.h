#ifndef INFINI_OPS_BACKENDS_CPU_PACKED_MATRIX_H_
#define INFINI_OPS_BACKENDS_CPU_PACKED_MATRIX_H_

#include <cstdint>

#include "core/pack.h"
#include "ops/gemm.h"
#include "ops/packing.h"

namespace infini::ops::cpu {

/// Every `OpaqueMatrix` on the CPU. It keeps the ISA that was active when it was made.
class PackedMatrix : public OpaqueMatrix {
 public:
  /// This is the problem's b in every batch. It has a `k()` above 0.
  virtual void Multiply(const GemmProblem& problem) const = 0;
  /// Writes columns from `first` on as the rows of `out`, which is `[columns, K]` of any float.
  virtual void ReadColumns(std::int64_t first, const Tensor& out) const = 0;

  void Unpack(const Tensor& out, const Handle& /*handle*/) const final { ReadColumns(0, out); }
};

detail::Pack PackFloats(const Tensor& b);
detail::Pack PackQuantised(const PackProblem& problem);

/// Copies `count` floats, which lie `stride` apart, to a row of `out` from `column` on.
void WriteFloats(DataType dtype, const void* from, std::int64_t stride, std::int64_t count,
                 const Tensor& out, std::int64_t row, std::int64_t column);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_PACKED_MATRIX_H_
