#include "backends/cpu/every_isa.h"
#include "backends/cpu/float_mode.h"
#include "ops/convert.h"
#include "ops/logits.h"

namespace infini::ops::cpu {
namespace {

void AddLogitBias(const LogitBiasProblem& problem) {
  const IeeeFloatMode mode;
  const Tensor& logits = problem.logits;
  const HostIndices rows = problem.Rows();
  const HostIndices tokens = problem.Tokens();
  VisitType(AllFloatTypes{}, logits.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < Extent(problem.bias, 0); ++i) {
      T& logit = logits.data_as<T>()[rows[i] * logits.stride(0) + tokens[i] * logits.stride(1)];
      logit = ConvertTo<T>(ReadExactly(&logit) +
                           NumberAt<double>(problem.bias, i * problem.bias.stride(0)));
    }
  });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(LogitBiasProblem, AddLogitBias)

}  // namespace infini::ops::cpu
