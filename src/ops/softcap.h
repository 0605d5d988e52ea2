#ifndef INFINI_OPS_OPS_SOFTCAP_H_
#define INFINI_OPS_OPS_SOFTCAP_H_

#include "infini/ops/operators/softcap.h"

namespace infini::ops {

/// The tensors have one float dtype and one shape, with merged dimensions (see `MergeDimensions`).
struct SoftcapProblem {
  Tensor input;
  Tensor out;
  /// It and its reciprocal are normal in float32.
  double cap;

  bool empty() const { return out.numel() == 0; }
};

SoftcapProblem Check(const Arguments<Softcap>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SOFTCAP_H_
