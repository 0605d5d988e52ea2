// What differs between vendors, names apart. The defaults are the stricter reading of whatever a
// vendor has not documented.

#ifndef INFINI_OPS_TESTS_STANDINS_CUDA_RULES_H_
#define INFINI_OPS_TESTS_STANDINS_CUDA_RULES_H_

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "common/call.h"
#include "common/floats.h"
#include "cuda/executor/executor.h"
#include "cuda/gemm.h"
#include "cuda/names.h"

namespace standin {

struct Rules {
  Warp warp;
  int threads_without_launch_bounds = kMostThreads;
  std::map<ComputeType, Arithmetic> compute_types;
  std::optional<ComputeType> is_tf32_for_float32 = {};
  std::optional<DataType> float64 = {};
  // Input type, result type and arithmetic that make sense together, but that this BLAS lacks.
  std::set<std::tuple<FloatType, FloatType, Arithmetic>> missing_gemms = {};
  // If not, k = 0 and a batch stride of 0 are refused, and beta = 0 multiplies the old result.
  bool blas_edge_cases_are_documented = false;
  bool blas_reduces_in_result_type = false;  // Unless the math mode forbids it.
  bool blas_takes_workspace = false;         // And allocates when it has none.
};

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_CUDA_RULES_H_
