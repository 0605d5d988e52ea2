#ifndef INFINI_OPS_OPS_GELU_H_
#define INFINI_OPS_OPS_GELU_H_

#include <string_view>

#include "infini/ops/operators/gelu.h"

namespace infini::ops {

enum class GeluForm { kExact, kTanh };

/// Refuses all but "none" and "tanh".
GeluForm ParseGeluForm(std::string_view approximate);

/// The tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`).
struct GeluProblem {
  Tensor input;
  Tensor out;
  GeluForm form;

  bool empty() const { return out.numel() == 0; }
};

GeluProblem Check(const Arguments<Gelu>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_GELU_H_
