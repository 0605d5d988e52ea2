#ifndef INFINI_OPS_BACKENDS_CAMBRICON_OPERATORS_H_
#define INFINI_OPS_BACKENDS_CAMBRICON_OPERATORS_H_

#include "infini/ops/handle.h"
#include "ops/add.h"
#include "ops/gelu.h"
#include "ops/gemm.h"

namespace infini::ops::cambricon {

/// The floating dtypes that an MLU's vector unit computes on.
using VectorFloatTypes = DataTypeList<DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32>;

// In ops/NAME.cc.
void Run(const AddProblem& problem, const Handle& handle);
void Run(const GeluProblem& problem, const Handle& handle);
void RunCnnlGelu(const GeluProblem& problem, const Handle& handle);
void Run(const GemmProblem& problem, const Handle& handle);
void ClearGemmPlans();

// In ops/add.mlu: our kernel, for the calls that CNNL can't serve.
void Launch(const AddProblem& problem, void* queue);

}  // namespace infini::ops::cambricon

#endif  // INFINI_OPS_BACKENDS_CAMBRICON_OPERATORS_H_
