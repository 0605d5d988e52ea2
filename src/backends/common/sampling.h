#ifndef INFINI_OPS_BACKENDS_COMMON_SAMPLING_H_
#define INFINI_OPS_BACKENDS_COMMON_SAMPLING_H_

namespace infini::ops {

struct SamplingProblem;

namespace accelerator {

/// A graph would keep the seed that was drawn for this call. Only an offset on the device could
/// then tell its replays apart.
void RefuseToCaptureRandomSeed(const SamplingProblem& problem, void* stream);

}  // namespace accelerator
}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_COMMON_SAMPLING_H_
