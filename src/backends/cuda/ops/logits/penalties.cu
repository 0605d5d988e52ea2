// A block takes one stretch of one row's vocabulary, and counts its tokens in shared memory.

#include "backends/cuda/ops/logits/shared.cuh"

namespace infini::ops::cuda {
namespace {

constexpr int kStretch = 4096;  // 16 KiB of counts.
constexpr int kPenaltyThreads = 256;

class History {
 public:
  History(const TokenHistory& history, const Tensor& logits)
      : tokens_(history.tokens),
        cu_lens_(history.cu_lens),
        vocabulary_(Extent(logits, 1)),
        bad_index_(ErrorFlagFor(Fault::kLogitIndex, logits.device())) {}

  /// Calls `visit(token - first)` for this thread's share of the row's tokens in the stretch.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachIn(std::int64_t row, std::int64_t first,
                                          const Visit& visit) const {
    const auto begin = cu_lens_.ReadOr<std::int64_t>(IndexTypes{}, row, 0);
    const auto end = cu_lens_.ReadOr(IndexTypes{}, row + 1, tokens_.width());
    if (begin < 0 || end < begin || end > tokens_.width()) {
      *bad_index_ = 1;
      return;
    }
    for (std::int64_t at = begin + threadIdx.x; at < end; at += kPenaltyThreads) {
      const auto token = tokens_.Read<std::int64_t>(IndexTypes{}, row, at);
      if (token < -1 || token > vocabulary_) *bad_index_ = 1;
      if (token >= first && token < first + kStretch && token < vocabulary_) visit(token - first);
    }
  }

 private:
  AnyMatrix tokens_;
  AnyVector cu_lens_;
  std::int64_t vocabulary_;
  ErrorFlag bad_index_;
};

struct PenaliseStretch {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    std::int64_t row = team.task;
    const std::int64_t first = stretches.Split(row) * kStretch;
    const Penalties<Real> penalties{presence[row], frequency[row], repetition[row]};
    if (!IsPenalty(penalties.presence) || !IsPenalty(penalties.frequency) ||
        !IsRepetitionPenalty(penalties.repetition)) {
      *bad_setting = 1;
      return;
    }

    // Twice the count in the output, plus 1 for a token of the prompt.
    __shared__ unsigned marks[kStretch];
    for (unsigned at = team.member; at < kStretch; at += kPenaltyThreads) marks[at] = 0;
    __syncthreads();
    prompt.ForEachIn(row, first, [&](std::int64_t at) { marks[at] = 1; });
    __syncthreads();
    output.ForEachIn(row, first, [&](std::int64_t at) { atomicAdd(&marks[at], 2U); });
    __syncthreads();
    for (unsigned at = team.member; at < kStretch; at += kPenaltyThreads) {
      if (marks[at] == 0) continue;
      const Real logit = logits.Read<Real>(FloatTypesOfDevice{}, row, first + at);
      logits.Write(FloatTypesOfDevice{}, row, first + at, penalties.Apply(logit, marks[at] / 2));
    }
  }

  AnyMatrix logits;
  Divisor stretches;
  History prompt;
  History output;
  RealSetting presence;
  RealSetting frequency;
  RealSetting repetition;
  ErrorFlag bad_setting;
};

}  // namespace

template <>
bool NeedsFloat64(const PenaltiesProblem& problem) {
  return AnyIsFloat64(problem.logits, problem.presence.tensor, problem.frequency.tensor,
                      problem.repetition.tensor);
}

template <>
void Run(const PenaltiesProblem& problem, const Handle& handle) {
  const Tensor& logits = problem.logits;
  accelerator::Workspace workspace(logits.device(), handle);
  const std::int64_t stretches = DivideRoundingUp(Extent(logits, 1), kStretch);
  const PenaliseStretch work{AnyMatrix(logits),
                             Divisor(stretches),
                             {problem.prompt, logits},
                             {problem.output, logits},
                             {problem.presence, workspace},
                             {problem.frequency, workspace},
                             {problem.repetition, workspace},
                             ErrorFlagFor(Fault::kLogitSetting, logits.device())};
  LaunchTeams(work, Extent(logits, 0) * stretches, kPenaltyThreads, handle.stream());
}

}  // namespace infini::ops::cuda
