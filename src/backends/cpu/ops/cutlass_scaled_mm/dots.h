#ifndef INFINI_OPS_BACKENDS_CPU_OPS_CUTLASS_SCALED_MM_DOTS_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_CUTLASS_SCALED_MM_DOTS_H_

// What the driver of `cutlass_scaled_mm` asks of a micro-kernel. The weights come anew with each
// call, so they are read where they lie, as lines along K, and only the activations are rearranged.

#include <cstdint>

#include "backends/cpu/isa.h"

namespace infini::ops::cpu {

struct ByteLines {
  const std::int8_t* data;
  std::int64_t pitch;
  std::int64_t count;
};

struct ByteDotKernel {
  /// `make_digits` pads a row to a multiple of this.
  static constexpr std::int64_t kAlignment = 64;

  /// Turns a row's `k` values into `digits` bytes each, and returns what its sums start from.
  std::uint32_t (*make_digits)(const std::int8_t* row, std::int64_t k, std::int8_t* to);
  /// Adds to `sums`, `[rows, columns]`, the products over `k`, modulo 2^32. `rows` are digits.
  void (*multiply)(ByteLines rows, ByteLines columns, std::int64_t k, std::uint32_t* sums);
  int digits;
};

template <Isa kIsa>
ByteDotKernel ByteDotKernelOn();

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_CUTLASS_SCALED_MM_DOTS_H_
