#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_KERNEL_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_KERNEL_H_

// What the driver of quantised products asks of a micro-kernel.
//
// A micro-kernel decodes one block of weights, and all rows pass over it while their sums wait in
// L1. So decoding is shared by any number of rows, and a row's sums take their blocks in one order
// whatever else is in the call.

#include <cstdint>

#include "backends/cpu/isa.h"
#include "backends/quantised/matrix.h"

namespace infini::ops::cpu {

struct PanelPart {
  const QuantisedMatrix* matrix;
  std::int64_t panel;
  std::int64_t first_block;
  std::int64_t blocks;
  /// How far ahead to prefetch.
  std::int64_t prefetch_blocks = 0;
};

struct QuantisedKernel {
  /// Adds the product to `sums`, which is `[rows, panel columns]`. The activations are a *record*
  /// for each block and, within that, for each row.
  void (*multiply)(const PanelPart& weights, const void* records, std::int64_t rows, float* sums);
  /// Turns blocks of floats into records, at most a vector's lanes of them. Null if they are that.
  void (*make_records)(const float* blocks, std::int64_t count, void* records);
  std::int64_t record_bytes;
};

/// Writes a row of a panel's columns for each element of the blocks.
using PanelDecoder = void (*)(const PanelPart& weights, float* to);

template <Isa kIsa>
QuantisedKernel Int8KernelOn(const QuantisedLayout& layout);
template <Isa kIsa>
QuantisedKernel FloatKernelOn(const QuantisedLayout& layout);
template <Isa kIsa>
PanelDecoder DecoderOn(const QuantisedLayout& layout);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_KERNEL_H_
