#ifndef INFINI_OPS_OPS_HOST_VALUES_H_
#define INFINI_OPS_OPS_HOST_VALUES_H_

// Indices and settings, from tensors in the host's memory.

#include <cstdint>
#include <type_traits>

#include "core/layout.h"
#include "ops/convert.h"

namespace infini::ops {

/// The element at `offset`: an integer from one of `IndexTypes`, modulo 2^64, or else any float.
template <class Value>
Value NumberAt(const Tensor& tensor, std::int64_t offset) {
  using Types = std::conditional_t<std::is_integral_v<Value>, IndexTypes, AllFloatTypes>;
  return VisitType(Types{}, tensor.dtype(), [&](auto element) {
    return static_cast<Value>(ReadExactly(tensor.data_as<const decltype(element)>() + offset));
  });
}

/// Element `at` of the indices, counted row-major.
inline std::int64_t LookUp(const Tensor& indices, std::int64_t at) {
  return NumberAt<std::int64_t>(indices, OffsetOf(indices, at, indices.ndim()));
}

enum class NegativeIndex { kRefused, kSkipped };

/// Indices that are checked as they are read, since another thread may be changing them.
struct HostIndices {
  const char* name;
  const Tensor& tensor;
  std::int64_t limit;
  /// What there are `limit` of.
  const char* counted;
  NegativeIndex negative = NegativeIndex::kRefused;

  /// Element `at`, counted row-major. Refuses one that is out of range.
  std::int64_t operator[](std::int64_t at) const;
  /// So that a bad one is refused before anything is written.
  void CheckAll() const;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_HOST_VALUES_H_
