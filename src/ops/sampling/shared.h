#ifndef INFINI_OPS_OPS_SAMPLING_SHARED_H_
#define INFINI_OPS_OPS_SAMPLING_SHARED_H_

// What the checks of the samplers share.

#include <cstdint>
#include <optional>
#include <type_traits>

#include "core/checks.h"
#include "ops/sampling.h"

namespace infini::ops {

/// The logits are floats, and `out` can hold any index into a row of them.
void RequireVocabulary(const Tensor& logits, const Tensor& out);

/// A draw from each row, with no filter and at temperature 1.
SamplingProblem CheckBatch(const Tensor& logits, const std::optional<Tensor>& indices,
                           const Tensor& out);

/// The view of one value, or of one for each row, with the shape of `out`.
Tensor SpreadOverRows(NamedTensor argument, const Tensor& out);

/// Leaves `setting` as it is if the argument was not given.
template <class Scalar, class Given>
void SetPerRow(PerRow<Scalar>& setting, const char* name, const TensorOr<Given>& argument,
               const Tensor& out) {
  if (argument.scalar) setting.scalar = static_cast<Scalar>(*argument.scalar);
  if (!argument.tensor) return;
  (std::is_integral_v<Scalar> ? RequireIndices : RequireFloat)({name, *argument.tensor});
  setting.tensor = SpreadOverRows({name, *argument.tensor}, out);
}

std::uint64_t RandomSeed();

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_SHARED_H_
