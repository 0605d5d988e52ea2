#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_

// Turns sums into `y = activation(alpha * sum + beta * c)`, rounded once.

#include <cstdint>

#include "backends/cpu/ops/gemm/matrix.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "ops/activation_math.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

/// A rectangle of finished sums. Its rows hold whole vectors, and may be overwritten.
template <class Sum>
struct Sums {
  Sum* data;
  std::int64_t pitch;
  std::int64_t rows;
  std::int64_t columns;
};

template <Activation kActivation, class Sum>
void ActivateSums(Sums<Sum> sums) {
  // Rows of a narrow tile would not fill a bundle.
  if (sums.columns == sums.pitch) sums = {sums.data, 0, 1, sums.rows * sums.columns};
  for (std::int64_t i = 0; i < sums.rows; ++i) {
    for (std::int64_t j = 0; j < sums.columns; j += kBundleVectors * kLanes<Sum>) {
      Sum* const at = sums.data + i * sums.pitch + j;
      const std::int64_t count = sums.columns - j;
      StoreBundle(at, ActivationOf<kActivation, BundleMath<Sum>>(LoadBundle(at, count)), count);
    }
  }
}

template <class Sum>
[[gnu::noinline]] void Activate(Activation activation, const Sums<Sum>& sums) {
  using enum Activation;
  VisitActivation<kRelu, kSilu, kGelu, kGeluTanh>(
      activation, [&](auto kind) { ActivateSums<decltype(kind)::value>(sums); });
}

/// Calls `visit(row, column, count, sums)` for each vector; `count` is a constant for whole ones.
template <class Sum, class Visit>
INFINI_OPS_SIMD_INLINE void ForEachVector(const Sums<Sum> sums, const Visit& visit) {
  for (std::int64_t i = 0; i < sums.rows; ++i) {
    Sum* const row = sums.data + i * sums.pitch;
    std::int64_t j = 0;
    for (; j + kLanes<Sum> <= sums.columns; j += kLanes<Sum>) visit(i, j, kLanes<Sum>, row + j);
    if (j < sums.columns) visit(i, j, sums.columns - j, row + j);
  }
}

template <class Out>
struct Epilogue {
  using Sum = ComputeType<Out>;

  Matrix<const Out> c;  // Must not be read unless `reads_c`.
  Matrix<Out> y;
  Sum alpha;
  Sum beta;
  bool reads_c;
  Activation activation;

  /// Whether y is the sums as they are.
  bool IsPlain() const {
    return !kIsHalf<Out> && alpha == 1 && !reads_c && activation == Activation::kNone &&
           y.column_stride == 1;
  }

  [[gnu::noinline]] void Write(const Sums<Sum>& sums, std::int64_t top, std::int64_t left) const {
    if (reads_c) {
      AddC(sums, c.From(top, left));
    } else if (alpha != 1) {
      ForEachVector(sums,
                    [scale = alpha](auto, auto, auto, Sum* at) { Store(at, scale * Load(at)); });
    }
    if (activation != Activation::kNone) Activate(activation, sums);
    ForEachVector(sums, [to = y.From(top, left)](auto i, auto j, auto count, Sum* at)
                            INFINI_OPS_INLINE_LAMBDA {
                              if (to.column_stride == 1)
                                return Store(to.At(i, 0) + j, Load(at), count);
                              Scatter(to.At(i, j), Load(at), count, to.column_stride);
                            });
  }

 private:
  void AddC(const Sums<Sum>& sums, Matrix<const Out> from) const {
    const auto load = [from](auto i, auto j, auto count) INFINI_OPS_INLINE_LAMBDA {
      if (from.column_stride == 1) return Load(from.At(i, 0) + j, count);
      if (from.column_stride == 0) return Splat<Sum>(Load(from.At(i, 0), 1)[0]);
      return Gather(from.At(i, j), count, from.column_stride);
    };
    ForEachVector(sums, [load, scale = alpha, weight = Splat(beta)](
                            auto i, auto j, auto count, Sum* at) INFINI_OPS_INLINE_LAMBDA {
      Store(at, Fma(weight, load(i, j, count), scale * Load(at)));
    });
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_
