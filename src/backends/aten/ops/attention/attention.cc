#include "ops/attention.h"

#include <cstdint>

#include "backends/aten/float8.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/ops/attention/faults.h"
#include "backends/aten/ops/attention/fused.h"
#include "backends/aten/ops/attention/padded.h"
#include "backends/aten/ops/attention/sequences.h"
#include "backends/aten/rotate.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

void Append(const AttentionProblem& problem, const AppendedTokens& appended) {
  const Sequences sequences = ReadSequences(problem, Read(problem.q));
  at::Tensor k = Read(appended.k);
  const at::Tensor keys = sequences.key_end.sub(k.size(1)).add(CountTo(k.size(1), k));
  if (const auto& rotary = appended.rotary) {
    k = k.to(at::kFloat, /*non_blocking=*/false, /*copy=*/true);
    Rotate(k, LookUpAngles(Read(rotary->cos), Read(rotary->sin), keys), rotary->pairing);
  }
  at::Tensor v = Read(appended.v);
  if (const auto& float8 = problem.float8) {
    k = EncodeFloat8(k, float8->format, float8->k_scale);
    v = EncodeFloat8(v, float8->format, float8->v_scale);
  }
  const Places places = Locate(problem, sequences, keys);
  Update(problem.k, [&](at::Tensor& cache) { Put(cache, places, k); });
  Update(problem.v, [&](at::Tensor& cache) { Put(cache, places, v); });
}

/// Brings any number of batch dimensions to one.
void AttendBatches(const AttentionProblem& problem, const AttentionTensors& tensors) {
  const auto attend = [&](c10::function_ref<at::Tensor(const at::Tensor&)> part) {
    const at::Tensor mask = tensors.mask.defined() ? part(tensors.mask) : tensors.mask;
    AttendBatches(problem, {part(tensors.q), part(tensors.k), part(tensors.v), mask,
                            part(tensors.out), tensors.lse});
  };
  if (tensors.q.dim() == 4) return AttendPadded(problem, tensors);
  if (tensors.q.dim() == 3) return attend([](const at::Tensor& one) { return one.unsqueeze(0); });
  for (std::int64_t i = 0; i < tensors.q.size(0); ++i) {
    attend([i](const at::Tensor& batches) { return batches[i]; });
  }
}

}  // namespace

template <>
void Run(const AttentionProblem& problem, const Launch& launch) {
  RunOn(problem.q.device(), launch, [&] {
    FlagBadIndices(problem);
    if (IsFused(problem)) return AttendFused(problem);
    if (problem.appended) Append(problem, *problem.appended);
    const at::Tensor mask = problem.mask ? Read(*problem.mask) : at::Tensor();
    Update(problem.out, [&](at::Tensor& out) {
      const auto attend = [&](const at::Tensor& lse) {
        AttendBatches(problem, {Read(problem.q), Read(problem.k), Read(problem.v), mask, out, lse});
      };
      problem.lse ? Update(*problem.lse, attend) : attend({});
    });
  });
}

}  // namespace infini::ops::aten
