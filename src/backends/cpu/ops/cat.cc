#include "ops/cat.h"

#include "backends/cpu/elementwise.h"
#include "backends/cpu/every_isa.h"

namespace infini::ops::cpu {
namespace {

void CopyParts(const CatProblem& problem) { problem.ForEachPart(CopyTensor); }

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(CatProblem, CopyParts)

}  // namespace infini::ops::cpu
