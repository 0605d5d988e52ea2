#ifndef INFINI_OPS_OPS_LOG_SOFTMAX_H_
#define INFINI_OPS_OPS_LOG_SOFTMAX_H_

#include "infini/ops/operators/log_softmax.h"

namespace infini::ops {

/// The logarithm of a softmax that is not causal, on tensors as `SoftmaxProblem` has them.
struct LogSoftmaxProblem {
  Tensor input;
  Tensor out;

  bool empty() const { return out.numel() == 0; }
};

LogSoftmaxProblem Check(const Arguments<LogSoftmax>& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_LOG_SOFTMAX_H_
