// Threads first turn the rows of A into the micro-kernel's digits. Then each task multiplies MC
// rows by NC columns, KC of k at a time.

#include <algorithm>
#include <cstdint>

#include "backends/cpu/ops/cutlass_scaled_mm/dots.h"
#include "backends/cpu/simd/rows.h"
#include "backends/cpu/threads.h"
#include "ops/cutlass_scaled_mm.h"

namespace infini::ops::cpu {
namespace {

class ScaledProduct {
 public:
  ScaledProduct(const ScaledProductProblem& problem, ByteDotKernel kernel)
      : problem_(problem),
        kernel_(kernel),
        pitch_(RoundUp(problem.k(), ByteDotKernel::kAlignment) * kernel.digits),
        digits_(problem.m() * pitch_),
        starts_(BytesOf<std::uint32_t>(problem.m())) {}

  void MakeDigits() const {
    const Tensor& a = problem_.a;
    const int threads =
        ThreadsFor(static_cast<double>(a.numel()), grain::kArithmetic, problem_.m());
    ParallelFor(problem_.m(), Scratch(StagingBytes(a), threads),
                [&](std::int64_t begin, std::int64_t end, void* memory) {
                  const Rows<std::int8_t> rows(a, memory);
                  for (std::int64_t i = begin; i < end; ++i) {
                    starts_.Of<std::uint32_t>()[i] =
                        pitch_ == 0 ? 0
                                    : kernel_.make_digits(rows.Read(i), problem_.k(), Digits(i));
                  }
                });
  }

  void Multiply() const {
    // Reading a weight takes as long as this many multiply-adds.
    constexpr std::int64_t kMemoryCost = 8;
    const std::int64_t across = DivideRoundingUp(problem_.n(), kNc);
    const std::int64_t tasks = DivideRoundingUp(problem_.m(), kMc) * across;
    const double work =
        static_cast<double>(problem_.b.numel()) * static_cast<double>(problem_.m() + kMemoryCost);
    const ScratchParts parts(
        {BytesOf<std::uint32_t>(kMc * kNc + kLanes<float>), IsStaged() ? kNc * kKc : 0});
    const Scratch scratch(parts.bytes(), ThreadsFor(work, 1 << 19, tasks));
    ParallelTasks(tasks, scratch, [&](std::int64_t task, void* memory) {
      const auto [sums, staged] = parts.In(memory);
      MultiplyRectangle(task / across * kMc, task % across * kNc, static_cast<std::uint32_t*>(sums),
                        static_cast<std::int8_t*>(staged));
    });
  }

 private:
  // A tile's rows stay in L1 while NC×KC of B passes from L2.
  static constexpr std::int64_t kMc = 128;
  static constexpr std::int64_t kNc = 48;
  static constexpr std::int64_t kKc = 4096;

  bool IsStaged() const { return problem_.b.stride(0) != 1; }
  std::int8_t* Digits(std::int64_t row) const { return digits_.Of<std::int8_t>() + row * pitch_; }

  ByteLines ColumnsOfB(std::int64_t first, std::int64_t depth, std::int64_t left,
                       std::int64_t count, std::int8_t* staged) const {
    const std::int64_t down = problem_.b.stride(0);
    const std::int64_t along = problem_.b.stride(1);
    const std::int8_t* const corner =
        problem_.b.data_as<const std::int8_t>() + first * down + left * along;
    if (!IsStaged()) return {corner, along, count};
    // A cache line of each column at a time.
    for (std::int64_t top = 0; top < depth; top += kCacheLineBytes) {
      const std::int64_t bottom = std::min(top + kCacheLineBytes, depth);
      for (std::int64_t j = 0; j < count; ++j) {
        for (std::int64_t i = top; i < bottom; ++i)
          staged[j * kKc + i] = corner[i * down + j * along];
      }
    }
    return {staged, kKc, count};
  }

  void MultiplyRectangle(std::int64_t top, std::int64_t left, std::uint32_t* sums,
                         std::int8_t* staged) const {
    const std::int64_t rows = std::min(kMc, problem_.m() - top);
    const std::int64_t columns = std::min(kNc, problem_.n() - left);
    for (std::int64_t i = 0; i < rows; ++i) {
      std::fill_n(sums + i * columns, columns, starts_.Of<std::uint32_t>()[top + i]);
    }
    for (std::int64_t first = 0; first < problem_.k(); first += kKc) {
      const std::int64_t depth = std::min(kKc, problem_.k() - first);
      kernel_.multiply({Digits(top) + first * kernel_.digits, pitch_, rows},
                       ColumnsOfB(first, depth, left, columns, staged), depth, sums);
    }
    VisitType(ModelTypes{}, problem_.out.dtype(),
              [&]<class T>(T) { Write<T>(sums, top, rows, left, columns); });
  }

  template <class T>
  void Write(const std::uint32_t* sums, std::int64_t top, std::int64_t rows, std::int64_t left,
             std::int64_t columns) const {
    const Tensor& out = problem_.out;
    const Tensor& row_scales = problem_.row_scales;
    for (std::int64_t j = 0; j < columns; j += kLanes<float>) {
      const std::int64_t count = columns - j;
      const auto lanes_of = [&]<class From>(const Tensor& vector, From) {
        const std::int64_t stride = vector.stride(0);
        return Gather(vector.data_as<const From>() + (left + j) * stride, count, stride);
      };
      const Floats scales = lanes_of(problem_.column_scales, float{});
      // Adding -0 changes no bit.
      const Floats bias = problem_.bias ? lanes_of(*problem_.bias, T{}) : Splat(-0.0F);
      for (std::int64_t i = 0; i < rows; ++i) {
        const auto exact = BitCast<Vector<std::int32_t>>(Load(sums + i * columns + j));
        const float row_scale = row_scales.data_as<const float>()[(top + i) * row_scales.stride(0)];
        const Floats values = __builtin_convertvector(exact, Floats) * row_scale * scales + bias;
        T* const to = out.data_as<T>() + (top + i) * out.stride(0) + (left + j) * out.stride(1);
        out.stride(1) == 1 ? Store(to, values, count) : Scatter(to, values, count, out.stride(1));
      }
    }
  }

  const ScaledProductProblem& problem_;
  ByteDotKernel kernel_;
  std::int64_t pitch_;
  Scratch digits_;
  Scratch starts_;
};

}  // namespace

template <>
void Run<kIsa>(const ScaledProductProblem& problem) {
  const ScaledProduct product(problem, VisitIntegerIsa(ActiveIntegerIsa(), [](auto isa) {
                                return ByteDotKernelOn<decltype(isa)::value>();
                              }));
  product.MakeDigits();
  product.Multiply();
}

}  // namespace infini::ops::cpu
