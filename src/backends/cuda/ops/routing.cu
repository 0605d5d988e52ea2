// A team routes each token. Scores are computed again wherever they are needed, so any number of
// experts fits.

#include "backends/common/workspace.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/any_vector.cuh"
#include "backends/cuda/operators.h"
#include "backends/cuda/rows.cuh"
#include "ops/activation_math.h"
#include "ops/routing.h"

namespace infini::ops::cuda {
namespace {

constexpr float kLast = -kPositiveInfinity<float>;

INFINI_OPS_KERNEL_INLINE bool IsFinite(float x) { return fabsf(x) <= kLargestFinite<float>; }

/// An expert or a group.
struct Candidate {
  float key;
  int index;
  float score;

  INFINI_OPS_KERNEL_INLINE static Candidate None() { return {kLast, INT32_MAX, 0}; }

  INFINI_OPS_KERNEL_INLINE bool Beats(const Candidate& other) const {
    return key > other.key || (key == other.key && index < other.index);
  }
};

struct Better {
  INFINI_OPS_KERNEL_INLINE Candidate operator()(Candidate a, Candidate b) const {
    return a.Beats(b) ? a : b;
  }
};

/// Calls `visit(rank, candidate)` in the whole team for the best `picks` of `count`, best first.
/// Each thread holds the best of its own, and looks for its next only when that has been picked.
template <class CandidateAt, class Visit>
INFINI_OPS_KERNEL_INLINE void ForEachOfBest(const Team& team, std::int64_t count,
                                            std::int64_t picks, const CandidateAt& candidate_at,
                                            const Visit& visit) {
  Candidate picked{kPositiveInfinity<float>, -1, 0};
  Candidate own = picked;
  for (std::int64_t rank = 0; rank < picks; ++rank) {
    if (own.index == picked.index) {
      own = Candidate::None();
      for (std::int64_t i = team.member; i < count; i += team.size) {
        const Candidate next = candidate_at(static_cast<int>(i));
        if (picked.Beats(next) && next.Beats(own)) own = next;
      }
    }
    picked = team.Reduce(own, Better{});
    visit(rank, picked);
  }
}

/// What the experts are ranked by, as ops/routing.h says.
class Scores {
 public:
  explicit Scores(const RoutingProblem& problem)
      : input_(problem.input),
        bias_(problem.bias),
        dtype_(problem.input.dtype()),
        scoring_(problem.scoring) {}

  INFINI_OPS_KERNEL_INLINE std::int64_t experts() const { return input_.width(); }

  INFINI_OPS_KERNEL_INLINE float Input(std::int64_t token, std::int64_t expert) const {
    return input_.Read<float>(ModelTypes{}, token, expert);
  }

  INFINI_OPS_KERNEL_INLINE float RoundedAsInput(float value) const {
    return VisitTypeOnDevice(ModelTypes{}, dtype_, [&](auto element) {
      return Widen<decltype(element)>(Narrow<decltype(element)>(value));
    });
  }

  /// Returns the function from an expert to its candidate. The whole block calls it.
  INFINI_OPS_KERNEL_INLINE auto Ungrouped(const Team& team) const {
    const std::int64_t token = team.task;
    float peak = kLast;
    float sum = 0;
    if (scoring_ == Scoring::kSoftmax) {
      for (std::int64_t i = team.member; i < experts(); i += team.size) {
        peak = Greatest{}(peak, Input(token, i));
      }
      peak = team.Reduce(peak, Greatest{});
      for (std::int64_t i = team.member; i < experts(); i += team.size) {
        sum += expf(Input(token, i) - peak);
      }
      sum = team.Reduce(sum, Plus{});
    }
    return [this, token, peak, sum](int expert) {
      const float x = Input(token, expert);
      float score =
          scoring_ == Scoring::kSoftmax ? expf(x - peak) / sum : SigmoidOf<DeviceMath<float>>(x);
      if (!IsFinite(score)) score = 0;
      return Candidate{Greatest{}(kLast, score + Bias(expert)), expert, score};
    };
  }

  /// As it counts towards its group's sum.
  INFINI_OPS_KERNEL_INLINE Candidate Grouped(float x, int expert) const {
    const float score =
        scoring_ == Scoring::kSigmoid ? RoundedAsInput(tanhf(x * 0.5F) * 0.5F + 0.5F) : x;
    return {Greatest{}(kLast, RoundedAsInput(score + RoundedAsInput(Bias(expert)))), expert, score};
  }

 private:
  INFINI_OPS_KERNEL_INLINE float Bias(int expert) const {
    return bias_.ReadOr(ModelTypes{}, expert, 0.0F);
  }

  AnyMatrix input_;
  AnyVector bias_;
  DataType dtype_;
  Scoring scoring_;
};

class Results {
 public:
  explicit Results(const RoutingProblem& problem)
      : weights_(problem.weights),
        indices_(problem.indices),
        sources_(problem.token_expert_indices),
        is_padding_(problem.is_padding),
        tokens_(Extent(problem.input, 0)),
        factor_(static_cast<float>(problem.factor)),
        even_weight_(1 / static_cast<float>(problem.weights.size(1))),
        renormalize_(problem.renormalize),
        has_groups_(problem.groups.has_value()) {}

  /// Writes the token's best experts or, with `is_even`, the first ones at equal weights.
  template <class CandidateAt>
  INFINI_OPS_KERNEL_INLINE void Write(const Team& team, std::int64_t experts,
                                      const CandidateAt& candidate_at, bool is_even) const {
    const std::int64_t token = team.task;
    const std::int64_t topk = weights_.width();
    const bool is_padding = is_padding_.ReadOr(DataTypeList<DataType::kBool>{}, token, false);
    // A slot is one thread's, which reads back only what it has written.
    float sum = 0;
    ForEachOfBest(team, experts, topk, candidate_at, [&](std::int64_t slot, Candidate picked) {
      if (team.is_spare || static_cast<unsigned>(slot) % team.size != team.member) return;
      sum += picked.score;
      weights_.Write(OnlyFloat32{}, token, slot, picked.score);
      indices_.Write(IndexTypes{}, token, slot, is_padding ? -1 : is_even ? slot : picked.index);
      if (sources_.width() > 0) sources_.Write(OnlyInt32{}, token, slot, slot * tokens_ + token);
    });
    const float divisor = renormalize_ ? DivisorFor(team.Reduce(sum, Plus{})) : 1;
    for (std::int64_t slot = team.member; slot < topk && !team.is_spare; slot += team.size) {
      const float weight = weights_.Read<float>(OnlyFloat32{}, token, slot) / divisor * factor_;
      weights_.Write(OnlyFloat32{}, token, slot, is_even ? even_weight_ : weight);
    }
  }

 private:
  INFINI_OPS_KERNEL_INLINE float DivisorFor(float sum) const {
    if (has_groups_) return sum + 1e-20F;
    return sum > 0 ? sum : 1;
  }

  AnyMatrix weights_;
  AnyMatrix indices_;
  AnyMatrix sources_;
  AnyVector is_padding_;
  std::int64_t tokens_;
  float factor_;
  float even_weight_;
  bool renormalize_;
  bool has_groups_;
};

struct RouteToken {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    results.Write(team, scores.experts(), scores.Ungrouped(team), /*is_even=*/false);
  }

  Scores scores;
  Results results;
};

struct Groups {
  std::int64_t count;
  std::int64_t kept;
  int size;
  /// `[T, count]`.
  float* sums;
};

struct BestTwo {
  float best;
  float second;
};

struct BestTwoOfBoth {
  INFINI_OPS_KERNEL_INLINE BestTwo operator()(BestTwo a, BestTwo b) const {
    return {fmaxf(a.best, b.best), fmaxf(fminf(a.best, b.best), fmaxf(a.second, b.second))};
  }
};

/// Each task is one group of one token.
struct SumGroup {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const std::int64_t token = team.task / groups.count;
    const std::int64_t first = team.task % groups.count * groups.size;
    BestTwo own{kLast, kLast};
    for (std::int64_t i = first + team.member; i < first + groups.size; i += team.size) {
      const float key = scores.Grouped(scores.Input(token, i), static_cast<int>(i)).key;
      own = BestTwoOfBoth{}(own, {key, kLast});
    }
    const BestTwo all = team.Reduce(own, BestTwoOfBoth{});
    if (team.is_spare || team.member > 0) return;
    groups.sums[team.task] = Greatest{}(kLast, scores.RoundedAsInput(all.best + all.second));
  }

  Scores scores;
  Groups groups;
};

struct RouteTokenInGroups {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    const float* const sums = groups.sums + team.task * groups.count;
    const auto group_at = [&](int group) { return Candidate{sums[group], group, 0}; };
    Candidate last_kept = Candidate::None();
    ForEachOfBest(team, groups.count, groups.kept, group_at,
                  [&](std::int64_t /*rank*/, Candidate picked) { last_kept = picked; });

    const auto expert_at = [&](int expert) {
      int group = expert;
      by_size.Split(group);
      if (last_kept.Beats(group_at(group))) return Candidate::None();
      const float x = scores.Input(team.task, expert);
      return IsFinite(x) ? scores.Grouped(x, expert) : Candidate{kLast, expert, 0};
    };
    results.Write(team, scores.experts(), expert_at, /*is_even=*/last_kept.key == kLast);
  }

  Scores scores;
  Groups groups;
  Divisor by_size;
  Results results;
};

constexpr int kLargestRouterTeam = 256;

/// Up to 256 experts take one group of lanes, whose reductions need no barrier.
unsigned TeamSizeForExperts(std::int64_t experts) {
  return TeamSizeOfAtLeast(
      std::max(std::min<std::int64_t>(experts, kShuffleLanes), DivideRoundingUp(experts, 8)));
}

}  // namespace

template <>
bool NeedsFloat64(const RoutingProblem& /*problem*/) {
  return false;
}

template <>
void Run(const RoutingProblem& problem, const Handle& handle) {
  accelerator::Workspace workspace(problem.input.device(), handle);
  const std::int64_t tokens = Extent(problem.input, 0);
  const std::int64_t experts = Extent(problem.input, 1);
  const auto launch = [&](const auto& work, std::int64_t tasks, std::int64_t width) {
    LaunchTeams<kLargestRouterTeam>(work, tasks, TeamSizeForExperts(width), handle.stream());
  };
  const Scores scores(problem);
  if (!problem.groups) return launch(RouteToken{scores, Results(problem)}, tokens, experts);

  const std::int64_t count = problem.groups->count;
  const Groups groups{count, problem.groups->kept, static_cast<int>(experts / count),
                      static_cast<float*>(workspace.Take(tokens * count * sizeof(float)))};
  launch(SumGroup{scores, groups}, tokens * count, groups.size);
  launch(RouteTokenInGroups{scores, groups, Divisor(groups.size), Results(problem)}, tokens,
         experts);
}

}  // namespace infini::ops::cuda
