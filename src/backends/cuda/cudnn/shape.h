#ifndef INFINI_OPS_BACKENDS_CUDA_CUDNN_SHAPE_H_
#define INFINI_OPS_BACKENDS_CUDA_CUDNN_SHAPE_H_

// Which calls cuDNN gets, and what it is told of them. This needs neither cuDNN nor a device.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/attention.h"

namespace infini::ops::cuda::cudnn {

/// In elements. For a paged cache, `batch` steps from page to page.
struct Strides {
  std::int64_t batch;
  std::int64_t head;
  std::int64_t token;
};

/// All that a plan depends on. Each sequence's true lengths reach cuDNN in the device's memory.
struct Shape {
  DataType dtype;
  /// Whether sequences start at offsets in the device's memory too. Then the next three are rounded
  /// up, so that calls of many sizes share a plan.
  bool is_ragged;
  std::int64_t batch;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t heads;
  std::int64_t key_heads;
  std::int64_t size;
  std::int64_t value_size;
  /// Both 0 without a block table.
  std::int64_t pages;
  std::int64_t page_size;
  Strides q;
  Strides k;
  Strides v;
  Strides out;
  /// As in `KeyWindow`; nothing if it hides no key.
  std::optional<std::int64_t> left;
  std::optional<std::int64_t> right;
  bool aligns_first_query;
  float scale;

  std::int64_t pages_per_sequence() const;
};

/// Why cuDNN does not get the call, or nothing.
std::string_view ObjectToShape(const AttentionProblem& problem);

/// For a problem without such an objection.
Shape ShapeOf(const AttentionProblem& problem);

inline constexpr std::size_t kKeySize = 28;
std::array<std::int64_t, kKeySize> KeyOf(int device, const Shape& shape);

}  // namespace infini::ops::cuda::cudnn

#endif  // INFINI_OPS_BACKENDS_CUDA_CUDNN_SHAPE_H_
