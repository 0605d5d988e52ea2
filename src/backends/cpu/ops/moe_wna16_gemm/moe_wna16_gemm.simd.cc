// A task multiplies up to MC routes of one expert by NC of its columns, as dot products over KC of
// k at a time. One route takes the weights as they are decoded; several share them through L1. Both
// sum in one order, so a route's bits don't depend on the others.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "backends/cpu/ops/moe_wna16_gemm/columns.h"
#include "backends/cpu/simd/reduce.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

template <int kBits>
class RoutedProduct {
 public:
  explicit RoutedProduct(const RoutedProductProblem& problem)
      : problem_(problem),
        experts_(ExpertsOfRoutes(problem)),
        sorted_(experts_.size()),
        pitch_(RoundUp(problem.k(), Columns::kSpan)),
        tokens_(BytesOf<float>(Extent(problem.input, 0) * pitch_)) {
    std::iota(sorted_.begin(), sorted_.end(), 0);
    std::ranges::stable_sort(sorted_, {}, [&](std::int64_t route) { return experts_[route]; });
    for (const std::int64_t& route : sorted_) {
      const bool joins = !batches_.empty() && std::ssize(batches_.back()) < kMc &&
                         experts_[batches_.back().front()] == experts_[route];
      if (!joins) batches_.emplace_back(&route, 0);
      batches_.back() = {batches_.back().data(), batches_.back().size() + 1};
    }
  }

  void Run() const {
    ArrangeTokens();
    // Decoding a weight takes as long as this many multiply-adds.
    constexpr std::int64_t kDecodingCost = 4;
    const std::int64_t across = DivideRoundingUp(problem_.n(), kNc);
    const std::int64_t tasks = std::ssize(batches_) * across;
    const double work =
        static_cast<double>(problem_.n() * problem_.k()) *
        static_cast<double>(problem_.routes() + kDecodingCost * std::ssize(batches_));
    const ScratchParts parts({BytesOf<float>(kMc * kNc), BytesOf<float>(kTogether * kDecodedPitch),
                              Columns::ScratchBytes(problem_, kNc)});
    const Scratch scratch(parts.bytes(), ThreadsFor(work, 1 << 18, tasks));
    ParallelTasks(tasks, scratch, [&](std::int64_t task, void* memory) {
      const auto [sums, decoded, scales] = parts.In(memory);
      const Batch batch = batches_[task / across];
      const std::int64_t left = task % across * kNc;
      const std::int64_t count = std::min(kNc, problem_.n() - left);
      std::fill_n(static_cast<float*>(sums), batch.size() * kNc, 0.0F);
      if (const std::int32_t expert = experts_[batch.front()]; expert >= 0 && pitch_ > 0) {
        Multiply(batch, Columns(problem_, expert, left, count, scales), count,
                 static_cast<float*>(decoded), static_cast<float*>(sums));
      }
      VisitType(ModelTypes{}, problem_.out.dtype(),
                [&]<class T>(T) { Write<T>(batch, left, count, static_cast<float*>(sums)); });
    });
  }

 private:
  using Columns = CodedColumns<kBits>;
  /// Routes of one expert, or of none.
  using Batch = std::span<const std::int64_t>;

  static constexpr int kTogether = Columns::kTogether;
  static constexpr int kMr = kRegisters / 16 * 3;
  // The decoded weights stay in L1, and MC×KC of the tokens in L2.
  static constexpr std::int64_t kMc = 48;
  static constexpr std::int64_t kNc = 64;
  static constexpr std::int64_t kKc = 1024;
  /// So that the columns lie in different sets of the cache.
  static constexpr std::int64_t kDecodedPitch = kKc + 16;

  void ArrangeTokens() const {
    const Tensor& input = problem_.input;
    if (pitch_ == 0) return;
    const int threads = ThreadsFor(static_cast<double>(input.numel()), grain::kScalarCasts);
    const auto arrange = [&](std::int64_t begin, std::int64_t end, void* memory) {
      const std::int64_t width = problem_.k();
      for (std::int64_t token = begin; token < end; ++token) {
        const float* const from = ReadAs(input, token, static_cast<float*>(memory));
        float* const to = tokens_.Of<float>() + token * pitch_;
        std::fill_n(to + pitch_ - Columns::kSpan, Columns::kSpan, 0.0F);
        for (std::int64_t k = 0; k < width; ++k) to[Columns::PlaceOf(k)] = from[k];
      }
    };
    ParallelFor(Extent(input, 0), Scratch(BytesOf<float>(problem_.k()), threads), arrange);
  }

  void Multiply(Batch batch, const Columns& columns, std::int64_t count, float* decoded,
                float* sums) const {
    const float* rows[kMc];
    std::ranges::transform(batch, rows, [&](std::int64_t route) {
      return tokens_.Of<float>() + route / problem_.topk() * pitch_;
    });
    if (batch.size() == 1 && columns.HasWholeSpans()) {
      return MultiplyAsDecoded(rows[0], columns, count, sums);
    }
    for (std::int64_t begin = 0; begin < pitch_; begin += kKc) {
      const std::int64_t end = std::min(begin + kKc, pitch_);
      for (std::int64_t left = 0; left < count; left += kTogether) {
        columns.Decode(left, begin, end, decoded, kDecodedPitch);
        MultiplyDecoded<kMr>(rows, std::ssize(batch), begin, end, decoded, sums + left);
      }
    }
  }

  [[gnu::noinline]] void MultiplyAsDecoded(const float* row, const Columns& columns,
                                           std::int64_t count, float* sums) const {
    for (std::int64_t left = 0; left < count; left += kTogether) {
      for (std::int64_t begin = 0; begin < pitch_; begin += kKc) {
        Floats dots[kTogether] = {};
        columns.ForEachVector(
            left, begin, std::min(begin + kKc, pitch_),
            [&](int j, std::int64_t place, Floats weights)
                INFINI_OPS_INLINE_LAMBDA { dots[j] = Fma(Load(row + place), weights, dots[j]); });
        AddDots(dots, sums + left);
      }
    }
  }

  template <int kRows>
  [[gnu::noinline]] static void MultiplyDecoded(const float* const* rows, std::int64_t count,
                                                std::int64_t begin, std::int64_t end,
                                                const float* decoded, float* sums) {
    for (; count >= kRows; count -= kRows, rows += kRows, sums += kRows * kNc) {
      Floats dots[kRows][kTogether] = {};
      for (std::int64_t at = begin; at < end; at += kLanes<float>) {
        Floats x[kRows];
        INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) x[i] = InRegister(Load(rows[i] + at));
        INFINI_OPS_UNROLL for (int j = 0; j < kTogether; ++j) {
          const Floats weights = InRegister(Load(decoded + j * kDecodedPitch + (at - begin)));
          INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) {
            dots[i][j] = Fma(x[i], weights, dots[i][j]);
          }
        }
      }
      INFINI_OPS_UNROLL for (int i = 0; i < kRows; ++i) AddDots(dots[i], sums + i * kNc);
    }
    if constexpr (kRows > 1) {
      if (count > 0) MultiplyDecoded<(kRows + 1) / 2>(rows, count, begin, end, decoded, sums);
    }
  }

  INFINI_OPS_SIMD_INLINE static void AddDots(const Floats (&dots)[kTogether], float* sums) {
    INFINI_OPS_UNROLL for (int j = 0; j < kTogether; ++j) sums[j] += SumOfLanes(dots[j]);
  }

  template <class T>
  void Write(Batch batch, std::int64_t left, std::int64_t count, const float* sums) const {
    const std::int64_t stride = problem_.out.stride(2);
    const auto& weights = problem_.route_weights;
    for (const std::int64_t route : batch) {
      const bool is_weighted = weights && experts_[route] >= 0;
      const float weight =
          is_weighted ? weights->data_as<const float>()[OffsetOf(*weights, route, 2)] : 1;
      T* const to = RowStart<T>(problem_.out, route) + left * stride;
      for (std::int64_t j = 0; j < count; j += kLanes<float>) {
        const Floats values = Load(sums + j) * weight;
        stride == 1 ? Store(to + j, values, count - j)
                    : Scatter(to + j * stride, values, count - j, stride);
      }
      sums += kNc;
    }
  }

  const RoutedProductProblem& problem_;
  /// Of each route, or -1.
  std::vector<std::int32_t> experts_;
  std::vector<std::int64_t> sorted_;
  std::vector<Batch> batches_;
  std::int64_t pitch_;
  /// As floats, in the order of `Columns::PlaceOf`.
  Scratch tokens_;
};

}  // namespace

template <>
void Run<kIsa>(const RoutedProductProblem& problem) {
  problem.bits == 4 ? RoutedProduct<4>(problem).Run() : RoutedProduct<8>(problem).Run();
}

}  // namespace infini::ops::cpu
