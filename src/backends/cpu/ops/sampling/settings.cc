#include "backends/cpu/ops/sampling/settings.h"

#include <type_traits>

#include "core/dtypes.h"
#include "core/errors.h"
#include "core/layout.h"
#include "ops/sampling_math.h"

namespace infini::ops::cpu {
namespace {

template <class Scalar>
Scalar ElementOf(const Tensor& tensor, std::int64_t row) {
  using Types = std::conditional_t<std::is_integral_v<Scalar>, IndexTypes, AllFloatTypes>;
  return VisitType(Types{}, tensor.dtype(), [&]<class T>(T) {
    const T element = tensor.data_as<T>()[row * tensor.stride(0)];
    if constexpr (kIsHalf<T>) {
      return static_cast<Scalar>(element.ToFloat());
    } else {
      return static_cast<Scalar>(element);
    }
  });
}

template <class Scalar>
Scalar ValueFor(const PerRow<Scalar>& setting, std::int64_t row) {
  return setting.tensor ? ElementOf<Scalar>(*setting.tensor, row) : setting.scalar;
}

}  // namespace

RowSettings SettingsOf(const SamplingProblem& problem, std::int64_t row) {
  const std::int64_t source =
      problem.indices ? ElementOf<std::int64_t>(*problem.indices, row) : row;
  if (source < 0 || source >= Extent(problem.logits, 0)) {
    RefuseValue("indices[", row, "] is ", source, "; expected one of the ", problem.logits.size(0),
                " rows of logits");
  }
  const double temperature = ValueFor(problem.temperature, row);
  if (!(temperature >= 0))
    RefuseValue("temperature[", row, "] is ", temperature, "; expected 0 or more");
  const std::uint64_t draw = ValueFor(problem.offset, row) + row * problem.offset_step;
  return {source, ValueFor(problem.top_k, row), ValueFor(problem.top_p, row), temperature,
          UniformDraw(ValueFor(problem.seed, row), draw)};
}

void WriteToken(const Tensor& out, std::int64_t row, std::int64_t token) {
  VisitType(UIntTypes{}, UnsignedLike(out.dtype()),
            [&]<class T>(T) { out.data_as<T>()[row * out.stride(0)] = static_cast<T>(token); });
}

}  // namespace infini::ops::cpu
