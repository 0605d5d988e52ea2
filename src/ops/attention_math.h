#ifndef INFINI_OPS_OPS_ATTENTION_MATH_H_
#define INFINI_OPS_OPS_ATTENTION_MATH_H_

// Where a sequence's tokens are and which keys a query sees, for the CPU and for devices.

#include <cstdint>

#include "core/kernel_inline.h"

namespace infini::ops {

/// How far before and after its own position a query sees. Neither is negative.
struct KeyWindow {
  /// Past every position, with room to add one.
  static constexpr std::int64_t kUnlimited = std::int64_t{1} << 62U;

  std::int64_t left = kUnlimited;
  std::int64_t right = kUnlimited;
};

/// The keys from `begin` up to `end`, which is never less.
struct KeyRange {
  std::int64_t begin;
  std::int64_t end;
};

/// One sequence of a call, as its index tensors give it.
struct Sequence {
  /// Its place in the batch.
  std::int64_t index;
  /// Its place in the first dimension of a k that has no pages.
  std::int64_t key_row;
  std::int64_t first_query;
  std::int64_t queries;
  /// Appended keys included.
  KeyRange keys;
  std::int64_t first_position;
};

/// Those of `keys` that some query at positions `first` to `last` sees.
INFINI_OPS_KERNEL_INLINE KeyRange VisibleKeys(KeyWindow window, KeyRange keys, std::int64_t first,
                                              std::int64_t last) {
  const std::int64_t begin = first - window.left > keys.begin ? first - window.left : keys.begin;
  const std::int64_t end = last + window.right < keys.end ? last + window.right + 1 : keys.end;
  return {begin, end > begin ? end : begin};
}

INFINI_OPS_KERNEL_INLINE bool Sees(KeyWindow window, std::int64_t position, std::int64_t key) {
  return position - window.left <= key && key <= position + window.right;
}

/// What ALiBi adds to the score of a key that is `ahead` of the query, in floats or SIMD vectors.
template <class V>
INFINI_OPS_KERNEL_INLINE V AlibiBias(V slope, V ahead) {
  return slope * (ahead < 0 ? ahead : -ahead);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_MATH_H_
