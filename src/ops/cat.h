#ifndef INFINI_OPS_OPS_CAT_H_
#define INFINI_OPS_OPS_CAT_H_

#include <cstddef>
#include <vector>

#include "infini/ops/operators/cat.h"

namespace infini::ops {

/// The tensors have one dtype, which may be any.
struct CatProblem {
  /// The call's own list, which outlives the problem.
  const std::vector<Tensor>* parts;
  std::size_t axis;
  Tensor out;

  bool empty() const { return out.numel() == 0; }

  /// Calls `visit(part, place)` for each part that has elements, with the view of `out` it fills.
  template <class Visit>
  void ForEachPart(const Visit& visit) const {
    Tensor::Stride start = 0;
    for (const Tensor& part : *parts) {
      if (part.numel() == 0) continue;
      visit(part, out.View(part.shape(), out.strides(), start * out.strides()[axis]));
      start += static_cast<Tensor::Stride>(part.shape()[axis]);
    }
  }
};

CatProblem Check(const Arguments<Cat>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CAT_H_
