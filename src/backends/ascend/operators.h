#ifndef INFINI_OPS_BACKENDS_ASCEND_OPERATORS_H_
#define INFINI_OPS_BACKENDS_ASCEND_OPERATORS_H_

#include "infini/ops/handle.h"
#include "ops/add.h"
#include "ops/gelu.h"
#include "ops/gemm.h"

namespace infini::ops::ascend {

void Run(const AddProblem& problem, const Handle& handle);
void Run(const GeluProblem& problem, const Handle& handle);
void RunAclnnGelu(const GeluProblem& problem, const Handle& handle);
void Run(const GemmProblem& problem, const Handle& handle);

}  // namespace infini::ops::ascend

#endif  // INFINI_OPS_BACKENDS_ASCEND_OPERATORS_H_
