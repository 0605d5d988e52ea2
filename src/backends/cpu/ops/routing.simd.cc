#include "ops/routing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "backends/cpu/simd/pick.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/simd/tanh.h"
#include "backends/cpu/threads.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu {
namespace {

/// Routes tokens in one thread's scratch, as ops/routing.h says.
class Router {
 public:
  static auto PartsFor(std::int64_t experts) {
    const std::int64_t bytes = RoundUp(experts, kStep) * kBytes<float>;
    return ScratchParts({bytes, bytes, bytes, bytes, bytes, bytes});
  }

  Router(const RoutingProblem& problem, void* memory)
      : problem_(problem), experts_(Extent(problem.input, 1)), topk_(Extent(problem.weights, 1)) {
    const auto parts = PartsFor(experts_).In(memory);
    input_ = static_cast<float*>(parts[0]);
    bias_ = static_cast<float*>(parts[1]);
    scores_ = static_cast<float*>(parts[2]);
    keys_ = static_cast<float*>(parts[3]);
    group_keys_ = static_cast<float*>(parts[4]);
    chosen_ = static_cast<std::int32_t*>(parts[5]);
    std::fill_n(bias_, experts_, 0.0F);
    if (problem.bias) std::copy_n(ReadAs(*problem.bias, 0, input_), experts_, bias_);
    if (problem.groups) RoundAsInput(bias_, experts_);
  }

  void Route(std::int64_t token) const {
    const float* input = ReadAs(problem_.input, token, input_);
    if (!problem_.groups) {
      Score(input);
      AddBias();
    } else if (!RankInGroups(input, *problem_.groups)) {
      std::iota(chosen_, chosen_ + topk_, 0);
      std::fill_n(scores_, topk_, 1.0F);
      return Write(token, 1 / static_cast<double>(topk_));
    }
    PickLargest(keys_, experts_, topk_, chosen_);
    Write(token, problem_.factor / Divisor());
  }

 private:
  using B = Bundle<float>;
  using Math = BundleMath<float>;
  static constexpr std::int64_t kStep = kBundleElements<float>;
  static constexpr float kLast = -kInfinity<float>;

  /// `to = function(from...)` for `width` values. It writes whole bundles, as scratch has room for.
  template <class Function, class... From>
  static void Transform(std::int64_t width, float* to, Function function, const From*... from) {
    for (std::int64_t at = 0; at < width; at += kStep) {
      StoreBundle(to + at, function(LoadBundle(from + at, width - at)...), kStep);
    }
  }

  INFINI_OPS_SIMD_INLINE static B IfFinite(const B& x, const B& then, float otherwise) {
    return Math::IfLess(Math::Abs(x), B::Of(kInfinity<float>), then, B::Of(otherwise));
  }

  void RoundAsInput(float* values, std::int64_t width) const {
    if (problem_.input.dtype() == DataType::kFloat32) return;
    VisitType(ReducedFloatTypes{}, problem_.input.dtype(), [&]<class T>(T) {
      for (std::int64_t at = 0; at < width; at += kLanes<float>) {
        Store(values + at, Widen<T>(Narrow<T>(Load(values + at))));
      }
    });
  }

  void Score(const float* input) const {
    if (problem_.scoring == Scoring::kSigmoid) {
      const auto sigmoid = [](const B& x) {
        const B score = SigmoidOf<Math>(x);
        return IfFinite(score, score, 0);
      };
      return Transform(experts_, scores_, sigmoid, input);
    }
    const auto [max, has_nan] = PeakOf(input, experts_);
    if (has_nan || !std::isfinite(max)) {
      std::fill_n(scores_, experts_, 0.0F);
      return;
    }
    const auto scale = static_cast<float>(1 / Exponentiate(input, experts_, max, 1, scores_));
    Transform(experts_, scores_, [scale](const B& x) { return x * scale; }, scores_);
  }

  void AddBias() const {
    const auto add = [](const B& score, const B& bias) {
      return MaxOfEach(B::Of(kLast), score + bias);
    };
    Transform(experts_, keys_, add, scores_, bias_);
  }

  /// Leaves keys only to the experts of the best groups. False if too few groups have a sum.
  bool RankInGroups(const float* input, const ExpertGroups& groups) const {
    if (problem_.scoring == Scoring::kSigmoid) {
      Transform(experts_, scores_, [](const B& x) { return Tanh(x * 0.5F) * 0.5F + 0.5F; }, input);
      RoundAsInput(scores_, experts_);
    } else {
      std::copy_n(input, experts_, scores_);
    }
    AddBias();
    RoundAsInput(keys_, experts_);

    const std::int64_t size = experts_ / groups.count;
    for (std::int64_t group = 0; group < groups.count; ++group) {
      group_keys_[group] = Max(kLast, SumOfBestTwo(keys_ + group * size, size));
    }
    RoundAsInput(group_keys_, groups.count);
    const auto has_sum = [](float key) { return key > kLast; };
    if (std::count_if(group_keys_, group_keys_ + groups.count, has_sum) < groups.kept) return false;
    PickLargest(group_keys_, groups.count, groups.kept, chosen_);

    const auto keep_finite = [&](float* values, float otherwise) {
      const auto keep = [=](const B& x, const B& value) { return IfFinite(x, value, otherwise); };
      Transform(experts_, values, keep, input, values);
    };
    keep_finite(scores_, 0);
    keep_finite(keys_, kLast);
    for (std::int64_t group = 0; group < groups.count; ++group) {
      if (std::count(chosen_, chosen_ + groups.kept, group) == 0) {
        std::fill_n(keys_ + group * size, size, std::numeric_limits<float>::quiet_NaN());
      }
    }
    return true;
  }

  static float SumOfBestTwo(const float* keys, std::int64_t count) {
    float best = kLast;
    float second = kLast;
    for (std::int64_t i = 0; i < count; ++i) {
      second = Max(second, std::min(best, keys[i]));
      best = Max(best, keys[i]);
    }
    return best + second;
  }

  double Divisor() const {
    if (!problem_.renormalize) return 1;
    double sum = 0;
    for (std::int64_t slot = 0; slot < topk_; ++slot) sum += scores_[chosen_[slot]];
    if (problem_.groups) return sum + 1e-20;
    return sum > 0 ? sum : 1;
  }

  template <class T, class Value>
  void WriteRow(const Tensor& out, std::int64_t token, const Value& value_of_slot) const {
    T* row = out.data_as<T>() + token * out.stride(0);
    const std::int64_t stride = out.stride(1);
    for (std::int64_t slot = 0; slot < topk_; ++slot) {
      row[slot * stride] = static_cast<T>(value_of_slot(slot));
    }
  }

  void Write(std::int64_t token, double scale) const {
    WriteRow<float>(problem_.weights, token,
                    [&](std::int64_t slot) { return scores_[chosen_[slot]] * scale; });
    const auto& marks = problem_.is_padding;
    if (marks && marks->data_as<const std::uint8_t>()[token * marks->stride(0)] != 0) {
      std::fill_n(chosen_, topk_, -1);
    }
    VisitType(IndexTypes{}, problem_.indices.dtype(), [&]<class T>(T) {
      WriteRow<T>(problem_.indices, token, [&](std::int64_t slot) { return chosen_[slot]; });
    });
    if (problem_.token_expert_indices) {
      const std::int64_t tokens = Extent(problem_.input, 0);
      WriteRow<std::int32_t>(*problem_.token_expert_indices, token,
                             [&](std::int64_t slot) { return slot * tokens + token; });
    }
  }

  const RoutingProblem& problem_;
  std::int64_t experts_;
  std::int64_t topk_;
  float* input_;
  float* bias_;
  float* scores_;
  float* keys_;
  float* group_keys_;
  std::int32_t* chosen_;
};

}  // namespace

template <>
void Run<kIsa>(const RoutingProblem& problem) {
  const std::int64_t tokens = Extent(problem.input, 0);
  const int threads =
      ThreadsFor(static_cast<double>(problem.input.numel()), grain::kScalarPowers, tokens);
  const Scratch scratch(Router::PartsFor(Extent(problem.input, 1)).bytes(), threads);
  ParallelFor(tokens, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
    const Router router(problem, memory);
    for (std::int64_t token = begin; token < end; ++token) router.Route(token);
  });
}

}  // namespace infini::ops::cpu
