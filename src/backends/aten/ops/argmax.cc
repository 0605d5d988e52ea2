#include "ops/argmax.h"

#include <cstdint>

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const ArgmaxProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    at::Tensor rows = Read(problem.input).flatten(std::ssize(problem.out.shape()));
    // With the top bit flipped, signed integers are in the order of the unsigned ones.
    if (IsUnsigned(problem.input.dtype())) {
      rows = rows.bitwise_xor(std::int64_t{-1} << (8 * rows.element_size() - 1));
    }
    Write(problem.out, rows.argmax(-1));
  });
}

}  // namespace infini::ops::aten
