#ifndef INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FAULTS_H_
#define INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FAULTS_H_

#include "ops/attention.h"

namespace infini::ops::aten {

/// Raises the error flags for what `CheckValues` would refuse.
void FlagBadIndices(const AttentionProblem& problem);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_BACKENDS_ATEN_OPS_ATTENTION_FAULTS_H_
