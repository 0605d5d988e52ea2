#ifndef INFINI_OPS_BACKENDS_COMMON_SLICES_H_
#define INFINI_OPS_BACKENDS_COMMON_SLICES_H_

// A tensor with more dimensions than a vendor's call takes is passed one slice at a time.

#include <array>
#include <cstddef>
#include <tuple>

#include "core/layout.h"

namespace infini::ops::accelerator {

/// Calls `body(slices...)` for each position in the dimensions before the last `rank`.
template <std::size_t kCount, class Body>
void ForEachSlice(std::size_t rank, const std::array<Tensor, kCount>& tensors, const Body& body) {
  if (tensors[0].ndim() <= rank) return std::apply(body, tensors);
  for (Tensor::Index index = 0; index < Extent(tensors[0], 0); ++index) {
    std::array slices = tensors;
    for (Tensor& slice : slices) slice = slice[index];
    ForEachSlice(rank, slices, body);
  }
}

}  // namespace infini::ops::accelerator

#endif  // INFINI_OPS_BACKENDS_COMMON_SLICES_H_
