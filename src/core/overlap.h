#ifndef INFINI_OPS_CORE_OVERLAP_H_
#define INFINI_OPS_CORE_OVERLAP_H_

// Whether views share memory. The tensors are not empty, and are aligned to their elements.
// The answers are exact, except that a search too long to finish counts as an overlap.

#include <cstdint>
#include <utility>

#include "infini/ops/tensor.h"

namespace infini::ops {

/// The addresses of a tensor's lowest and highest byte.
std::pair<std::int64_t, std::int64_t> Bounds(const Tensor& tensor);

/// Whether two of its elements are at one address.
bool OverlapsItself(const Tensor& tensor);

bool Overlap(const Tensor& left, const Tensor& right);

/// Whether, once broadcast against each other, they have every element at the same address.
bool AreSameView(const Tensor& left, const Tensor& right);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_OVERLAP_H_
