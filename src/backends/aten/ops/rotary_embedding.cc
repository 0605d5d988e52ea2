#include "ops/rotary_embedding.h"

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/rotate.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {

template <>
void Run(const RotaryProblem& problem, const Launch& launch) {
  RunOn(problem.query.device(), launch, [&] {
    if (problem.source) Write(problem.query, Read(*problem.source));
    const at::Tensor cos = Read(problem.cos);
    const at::Tensor positions = ReadIntegers(problem.positions);
    FlagAny(Fault::kPosition, AreOutside(cos, {positions}));
    const Angles angles = LookUpAngles(cos, Read(problem.sin), positions);
    if (problem.inverse) angles.sin.neg_();
    for (const Tensor* view : {&problem.query, &problem.key}) {
      if (view->numel() == 0) continue;
      Update(*view, [&](at::Tensor& heads) {
        const at::Tensor wide = Widened(heads);
        Rotate(wide, angles, problem.pairing);
        heads.copy_(wide);
      });
    }
  });
}

}  // namespace infini::ops::aten
