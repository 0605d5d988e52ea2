#ifndef INFINI_OPS_BACKENDS_CPU_EVERY_ISA_H_
#define INFINI_OPS_BACKENDS_CPU_EVERY_ISA_H_

#include "backends/cpu/isa.h"

/// Makes `function` the kernel of `Problem` on every ISA. It is for an operator that only moves
/// memory, which can then be a plain `.cc` file, compiled once.
#define INFINI_OPS_RUN_ON_EVERY_ISA(Problem, function) \
  INFINI_OPS_RUN_ON(kPortable, Problem, function)      \
  INFINI_OPS_RUN_ON(kNeon, Problem, function)          \
  INFINI_OPS_RUN_ON(kAvx2, Problem, function)          \
  INFINI_OPS_RUN_ON(kAvx512, Problem, function)

#define INFINI_OPS_RUN_ON(isa, Problem, function) \
  template <>                                     \
  void Run<Isa::isa>(const Problem& problem) {    \
    function(problem);                            \
  }

#endif  // INFINI_OPS_BACKENDS_CPU_EVERY_ISA_H_
