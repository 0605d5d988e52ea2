#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/errors.h"
#include "ops/host_values.h"
#include "ops/sampling.h"

namespace infini::ops {
namespace {

/// By its bits, which takes no conversion, and with no early exit: so the loop is vectorised.
bool RowHasNan(const Tensor& logits, std::int64_t row) {
  return VisitType(AllFloatTypes{}, logits.dtype(), [&]<class T>(T) {
    using Bits = std::conditional_t<kIsHalf<T>, std::int16_t,
                                    std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;
    const auto infinity = std::bit_cast<Bits>(ConvertTo<T>(HUGE_VAL));
    const T* start = logits.data_as<const T>() + row * logits.stride(0);
    const std::int64_t width = Extent(logits, 1);
    const std::int64_t stride = logits.stride(1);
    Bits found = 0;
    for (std::int64_t i = 0; i < width; ++i) {
      Bits bits = 0;
      std::memcpy(&bits, start + i * stride, sizeof(bits));
      found |= static_cast<Bits>(static_cast<Bits>(bits & kHighestInteger<Bits>) > infinity);
    }
    return found != 0;
  });
}

}  // namespace

std::int64_t RowOfLogits(const SamplingProblem& problem, std::int64_t row) {
  const std::int64_t source = problem.indices ? LookUp(*problem.indices, row) : row;
  if (source < 0 || source >= Extent(problem.logits, 0)) {
    RefuseValue("indices[", row, "] is ", source, "; expected one of the ", problem.logits.size(0),
                " rows of logits");
  }
  return source;
}

void CheckValues(const SamplingProblem& problem) {
  for (std::int64_t row = 0; row < Extent(problem.out, 0); ++row) {
    const std::int64_t source = RowOfLogits(problem, row);
    if (const double temperature = problem.temperature.OnHost(row); !(temperature >= 0)) {
      RefuseValue("temperature[", row, "] is ", temperature, "; expected 0 or more");
    }
    if (problem.check_nan && RowHasNan(problem.logits, source)) {
      RefuseValue("row ", source, " of logits has NaN; expected none, as check_nan is set");
    }
  }
}

}  // namespace infini::ops
