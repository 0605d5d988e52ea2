// Each expert multiplies its own rows with Gemm, into scratch. Every token then adds up its rows
// in the order of its slots, so no bit depends on other tokens, or on which thread ran what.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/fused_moe/routes.h"
#include "backends/cpu/ops/gemm/provider.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "backends/cpu/threads.h"
#include "ops/activation_math.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

class Experts {
 public:
  explicit Experts(const FusedMoeProblem& problem)
      : problem_(problem), width_(Extent(problem.x, 1)), inner_(Extent(problem.down.stack, 1)) {}

  /// Writes a row of `results` for each row of the routes.
  void Run(const Routes& routes, float* results) const {
    const std::int64_t batches = std::ssize(routes.batches);
    const double weights = 3.0 * static_cast<double>(width_) * static_cast<double>(inner_);
    const int threads = ThreadsFor(weights * static_cast<double>(batches), grain::kMovedBytes);
    const std::int64_t row_bytes = BytesOf<float>(width_ + 2 * inner_);
    if (routes.most_rows > std::int64_t{kLargestAllocation} / row_bytes) throw std::bad_alloc();
    const Scratch scratch(routes.most_rows * row_bytes, routes.AreEnoughFor(threads) ? threads : 1);
    ParallelTasks(batches, scratch, [&](std::int64_t index, void* memory) {
      RunBatch(routes, routes.batches[index], static_cast<float*>(memory), results);
    });
  }

  /// Writes a row of `sums` for each token of the routes, which start at `first`.
  void Combine(const Routes& routes, std::int64_t first, std::int64_t count, const float* results,
               float* sums) const {
    const Tensor& weights = problem_.topk_weights;
    const std::int64_t slots = Extent(weights, 1);
    const int threads = ThreadsFor(static_cast<double>(count * slots * width_), grain::kArithmetic);
    ParallelFor(count, threads, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t token = begin; token < end; ++token) {
        float* const sum = sums + token * width_;
        std::fill_n(sum, width_, 0.0F);
        for (std::int64_t slot = 0; slot < slots; ++slot) {
          const std::int64_t row = routes.row_of_route[token * slots + slot];
          if (row < 0) continue;
          const Floats weight = Splat(NumberAt<float>(
              weights, (first + token) * weights.stride(0) + slot * weights.stride(1)));
          for (std::int64_t j = 0; j < width_; j += kLanes<float>) {
            const Floats result = Load(results + row * width_ + j, width_ - j);
            Store(sum + j, Fma(weight, result, Load(sum + j, width_ - j)), width_ - j);
          }
        }
      }
    });
  }

  void WriteOut(const float* sums) const {
    const Tensor& out = problem_.out;
    const int threads = ThreadsFor(static_cast<double>(out.numel()), grain::kArithmetic);
    ParallelFor(Extent(out, 0), threads, [&](std::int64_t begin, std::int64_t end) {
      VisitType(ModelTypes{}, out.dtype(), [&]<class T>(T) {
        for (std::int64_t token = begin; token < end; ++token) {
          CopyRow(sums + token * width_, 1, out.data_as<T>() + token * out.stride(0),
                  out.stride(1));
        }
      });
    });
  }

 private:
  template <class From, class To>
  void CopyRow(const From* from, std::int64_t from_stride, To* to, std::int64_t to_stride) const {
    for (std::int64_t j = 0; j < width_; j += kLanes<float>) {
      const std::int64_t left = width_ - j;
      const Floats values = from_stride == 1 ? Load(from + j, left)
                                             : Gather(from + j * from_stride, left, from_stride);
      to_stride == 1 ? Store(to + j, values, left)
                     : Scatter(to + j * to_stride, values, left, to_stride);
    }
  }

  void RunBatch(const Routes& routes, const ExpertBatch& batch, float* inputs,
                float* results) const {
    const Tensor& x = problem_.x;
    VisitType(ModelTypes{}, x.dtype(), [&]<class T>(T) {
      for (std::int64_t i = 0; i < batch.rows; ++i) {
        const std::int64_t token = routes.token_of_row[batch.first_row + i];
        CopyRow(x.data_as<const T>() + token * x.stride(0), x.stride(1), inputs + i * width_, 1);
      }
    });
    float* const hidden = inputs + batch.rows * width_;
    Multiply(problem_.gate_up, batch, inputs, width_, hidden);
    const int threads = ThreadsFor(static_cast<double>(batch.rows * inner_), grain::kExponentials);
    ParallelFor(batch.rows, threads, [&](std::int64_t begin, std::int64_t end) {
      using enum Activation;
      VisitActivation<kRelu, kSilu, kGelu, kGeluTanh>(problem_.activation, [&](auto kind) {
        for (auto i = begin; i < end; ++i)
          GateInPlace<decltype(kind)::value>(hidden + i * 2 * inner_);
      });
    });
    Multiply(problem_.down, batch, hidden, 2 * inner_, results + batch.first_row * width_);
  }

  template <Activation kActivation>
  void GateInPlace(float* row) const {
    for (std::int64_t j = 0; j < inner_; j += kBundleVectors * kLanes<float>) {
      const auto gate =
          ActivationOf<kActivation, BundleMath<float>>(LoadBundle(row + j, inner_ - j));
      StoreBundle(row + j, gate * LoadBundle(row + inner_ + j, inner_ - j), inner_ - j);
    }
  }

  static void Multiply(const ExpertWeights& weights, const ExpertBatch& batch, float* a,
                       std::int64_t a_pitch, float* y) {
    const Tensor b = weights.stack[batch.expert];
    if (b.size(1) == 0) return;
    const auto rows = static_cast<Tensor::Size>(batch.rows);
    const Tensor product(y, {rows, b.size(1)});
    RunOnActiveIsa(GemmProblem{Tensor(a, {rows, b.size(0)}, DataType::kFloat32, {}, {a_pitch, 1}),
                               b, product, product, 1, 0, Activation::kNone, weights.opaque});
  }

  const FusedMoeProblem& problem_;
  std::int64_t width_;
  std::int64_t inner_;
};

}  // namespace

template <>
void Run<kIsa>(const FusedMoeProblem& problem) {
  // Tokens go in passes, so that the routes' results take no more than this.
  constexpr std::int64_t kMostResults = std::int64_t{16} << 20U;
  const std::int64_t tokens = Extent(problem.x, 0);
  const std::int64_t width = Extent(problem.x, 1);
  const std::int64_t slots = std::max<std::int64_t>(Extent(problem.topk_ids, 1), 1);
  if (slots > kMostResults) throw std::bad_alloc();
  const std::int64_t pass = std::clamp<std::int64_t>(kMostResults / slots / width, 1, tokens);
  // Nothing is written before every product is done, since each may ask for scratch of its own.
  const Scratch sums(BytesOf<float>(tokens * width));
  const Scratch results(BytesOf<float>(pass * slots * width));
  const Experts experts(problem);
  for (std::int64_t first = 0; first < tokens; first += pass) {
    const std::int64_t count = std::min(pass, tokens - first);
    const Routes routes(problem, first, count);
    if (!routes.batches.empty()) experts.Run(routes, results.Of<float>());
    experts.Combine(routes, first, count, results.Of<float>(), sums.Of<float>() + first * width);
  }
  experts.WriteOut(sums.Of<float>());
}

}  // namespace infini::ops::cpu
