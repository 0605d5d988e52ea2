#ifndef INFINI_OPS_BACKENDS_CPU_LOOKUP_H_
#define INFINI_OPS_BACKENDS_CPU_LOOKUP_H_

// Tensors of tokens, positions or slots.

#include <cstdint>
#include <utility>

#include "core/dtypes.h"
#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops::cpu {

/// Element `at` of the indices, counted row-major. `RequireIndicesBelow` has passed them.
inline std::int64_t LookUp(const Tensor& indices, std::int64_t at) {
  const std::int64_t offset = OffsetOf(indices, at, indices.ndim());
  return VisitType(IndexTypes{}, indices.dtype(), [&]<class T>(T) {
    return static_cast<std::int64_t>(indices.data_as<const T>()[offset]);
  });
}

enum class NegativeIndex { kRefused, kSkipped };

/// `counted` says what there are `limit` of.
inline void RequireIndicesBelow(const char* name, const Tensor& indices, std::int64_t limit,
                                const char* counted,
                                NegativeIndex negative = NegativeIndex::kRefused) {
  const auto count = static_cast<std::int64_t>(indices.numel());
  VisitType(IndexTypes{}, indices.dtype(), [&]<class T>(T) {
    for (std::int64_t at = 0; at < count; ++at) {
      const T index = indices.data_as<const T>()[OffsetOf(indices, at, indices.ndim())];
      if (std::cmp_less(index, 0) ? negative == NegativeIndex::kRefused
                                  : std::cmp_greater_equal(index, limit)) {
        RefuseValue(name, " holds ", index, "; expected one of the ", limit, " ", counted);
      }
    }
  });
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_LOOKUP_H_
