#include "ops/host_values.h"

#include <utility>

#include "core/errors.h"

namespace infini::ops {

void RequireIndicesBelow(const char* name, const Tensor& indices, std::int64_t limit,
                         const char* counted, NegativeIndex negative) {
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

}  // namespace infini::ops
