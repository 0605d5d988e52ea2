#include "backends/common/sampling.h"

#include "backends/common/runtime.h"
#include "core/errors.h"
#include "ops/sampling.h"

namespace infini::ops::accelerator {

void RefuseToCaptureRandomSeed(const SamplingProblem& problem, void* stream) {
  const auto& offset = problem.offset.tensor;
  if (!problem.has_random_seed || (offset && offset->device() == problem.out.device())) return;
  const DeviceScope scope(problem.out.device().index());
  if (!CaptureOn(stream)) return;
  RefuseValue(
      "there is no seed and the stream is being captured, so every replay would repeat one draw; "
      "expected a seed or an offset on the device, which you advance between replays");
}

}  // namespace infini::ops::accelerator
