#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_PRODUCT_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_PRODUCT_H_

#include "backends/cpu/quantised/kernel.h"
#include "ops/gemm.h"

namespace infini::ops::cpu {

struct QuantisedProduct {
  const GemmProblem& problem;
  const QuantisedMatrix& b;
  const QuantisedKernel& kernel;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_PRODUCT_H_
