#ifndef INFINI_OPS_BACKENDS_CPU_OPS_CAST_ANY_PAIR_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_CAST_ANY_PAIR_H_

#include "ops/cast.h"

namespace infini::ops::cpu {

/// Converts between any two dtypes, through the 64-bit type that holds the input exactly. That
/// takes two small loops for each dtype, where one pass would take one for each pair.
void CastAnyPair(const CastProblem& problem);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_CAST_ANY_PAIR_H_
