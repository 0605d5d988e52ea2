// A block takes a row, and goes through the list with a thread for each entry. Of the entries at
// hand that name one token, the first adds them all in order: that needs no atomics.

#include "backends/cuda/ops/logits/shared.cuh"

namespace infini::ops::cuda {
namespace {

struct BiasRow {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    __shared__ std::int64_t at_hand[kBlockThreads];
    const auto own = static_cast<int>(team.member);
    for (std::int64_t first = 0; first < bias.size; first += kBlockThreads) {
      const std::int64_t token = at_hand[own] = TokenOf(first + own, team.task);
      __syncthreads();
      for (int i = 0; i < kBlockThreads && token >= 0; ++i) {
        if (at_hand[i] != token) continue;
        if (i < own) break;
        const Real sum = logits.Read<Real>(FloatTypesOfDevice{}, team.task, token) +
                         bias.ReadOr(FloatTypesOfDevice{}, first + i, Real{0});
        logits.Write(FloatTypesOfDevice{}, team.task, token, sum);
      }
      __syncthreads();
    }
  }

  /// -1 unless the entry is for this row.
  INFINI_OPS_KERNEL_INLINE std::int64_t TokenOf(std::int64_t entry, std::int64_t own_row) const {
    if (entry >= bias.size) return -1;
    const auto row = rows.ReadOr<std::int64_t>(IndexTypes{}, entry, -1);
    const auto token = tokens.ReadOr<std::int64_t>(IndexTypes{}, entry, -1);
    const bool is_inside = row >= 0 && row < height && token >= 0 && token < logits.width();
    if (!is_inside && own_row == 0) *bad_index = 1;
    return is_inside && row == own_row ? token : -1;
  }

  AnyMatrix logits;
  std::int64_t height;
  AnyVector rows;
  AnyVector tokens;
  AnyVector bias;
  ErrorFlag bad_index;
};

}  // namespace

template <>
bool NeedsFloat64(const LogitBiasProblem& problem) {
  return AnyIsFloat64(problem.logits, problem.bias);
}

template <>
void Run(const LogitBiasProblem& problem, const Handle& handle) {
  const Tensor& logits = problem.logits;
  const accelerator::DeviceScope scope(logits.device().index());
  const BiasRow work{AnyMatrix(logits),       Extent(logits, 0),
                     AnyVector(problem.rows), AnyVector(problem.token_ids),
                     AnyVector(problem.bias), ErrorFlagFor(Fault::kLogitIndex, logits.device())};
  // The first block raises the flag, so there is always one.
  LaunchTeams<kBlockThreads>(work, std::max<std::int64_t>(work.height, 1), kBlockThreads,
                             handle.stream());
}

}  // namespace infini::ops::cuda
