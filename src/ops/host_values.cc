#include "ops/host_values.h"

#include <utility>

#include "core/errors.h"

namespace infini::ops {
namespace {

template <class T>
std::int64_t ReadInRange(const HostIndices& indices, std::int64_t at) {
  const Tensor& tensor = indices.tensor;
  // Volatile, so that what is checked is what is returned.
  const T index = tensor.data_as<const volatile T>()[OffsetOf(tensor, at, tensor.ndim())];
  if (std::cmp_less(index, 0) ? indices.negative == NegativeIndex::kRefused
                              : std::cmp_greater_equal(index, indices.limit)) {
    RefuseValue(indices.name, " holds ", index, "; expected one of the ", indices.limit, " ",
                indices.counted);
  }
  return static_cast<std::int64_t>(index);
}

}  // namespace

std::int64_t HostIndices::operator[](std::int64_t at) const {
  return VisitType(IndexTypes{}, tensor.dtype(),
                   [&]<class T>(T) { return ReadInRange<T>(*this, at); });
}

void HostIndices::CheckAll() const {
  const auto count = static_cast<std::int64_t>(tensor.numel());
  VisitType(IndexTypes{}, tensor.dtype(), [&]<class T>(T) {
    for (std::int64_t at = 0; at < count; ++at) ReadInRange<T>(*this, at);
  });
}

}  // namespace infini::ops
