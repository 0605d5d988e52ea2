#ifndef INFINI_OPS_BACKENDS_CPU_ELEMENTWISE_H_
#define INFINI_OPS_BACKENDS_CPU_ELEMENTWISE_H_

// The walk over the tensors of an element-wise operator. `simd/map.h` makes the kernels for it.

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "backends/cpu/grain.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cpu {

inline constexpr std::size_t kMostElementwiseInputs = 3;

/// Computes `count` adjacent elements of the output from as many of each input.
struct SpanKernel {
  void (*run)(const void* function, void* out, const void* const* inputs, std::int64_t count);
  const void* function;
  /// The fewest elements that pay for a thread.
  std::int64_t elements_per_thread;
};

/// Covers tensors of one shape with spans, on threads. Strided spans go through a buffer.
void ForEachSpan(const SpanKernel& kernel, const Tensor& out,
                 std::initializer_list<const Tensor*> inputs);

/// Copies `count` elements. The strides count elements too.
void CopyStrided(DataType dtype, std::int64_t count, const char* from, std::int64_t from_stride,
                 char* to, std::int64_t to_stride);

/// Copies between tensors of one shape and dtype, which are apart or are one view, on threads.
void CopyTensor(Tensor from, Tensor to);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_ELEMENTWISE_H_
