#ifndef INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_
#define INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_

// Turns sums into `y = activation(alpha * sum + beta * c)`, rounded once.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/ops/gemm/matrix.h"
#include "backends/cpu/simd/map.h"
#include "backends/cpu/simd/math.h"
#include "ops/activation_math.h"
#include "ops/gemm.h"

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

/// Knows the dtype of c and y at run time only: `Sum`, or for float a 16-bit one.
template <class Sum>
class Epilogue {
 public:
  /// For the part of y from that element on, in the first batch.
  Epilogue(const GemmProblem& problem, std::int64_t top, std::int64_t left)
      : dtype_(problem.y.dtype()),
        c_(MatrixOf<const std::byte>(problem.c)),
        y_(MatrixOf<std::byte>(problem.y)),
        alpha_(static_cast<Sum>(problem.alpha)),
        beta_(static_cast<Sum>(problem.beta)),
        reads_c_(problem.reads_c()),
        activation_(problem.activation) {
    MoveBy(top * c_.row_stride + left * c_.column_stride,
           top * y_.row_stride + left * y_.column_stride);
  }

  /// In elements.
  void MoveBy(std::int64_t c_offset, std::int64_t y_offset) {
    const std::int64_t bytes = ReducedFloatTypes::Contains(dtype_) ? 2 : kBytes<Sum>;
    c_.data += c_offset * bytes;
    y_.data += y_offset * bytes;
  }

  /// y, if it is the sums as they are; else a matrix with no data.
  Matrix<Sum> PlainOutput() const {
    const bool is_plain = !ReducedFloatTypes::Contains(dtype_) && alpha_ == 1 && !reads_c_ &&
                          activation_ == Activation::kNone && y_.column_stride == 1;
    return is_plain ? As<Sum>(y_) : Matrix<Sum>{};
  }

  void Write(const Sums<Sum>& sums, std::int64_t top, std::int64_t left) const {
    using Types = std::conditional_t<std::is_same_v<Sum, float>, ModelTypes,
                                     DataTypeList<DataType::kFloat64>>;
    VisitType(Types{}, dtype_, [&]<class Out>(Out) { WriteAs<Out>(sums, top, left); });
  }

 private:
  template <class T, class Byte>
  static Matrix<T> As(const Matrix<Byte>& matrix) {
    return {reinterpret_cast<T*>(matrix.data), matrix.row_stride, matrix.column_stride};
  }

  template <class Out>
  [[gnu::noinline]] void WriteAs(const Sums<Sum>& sums, std::int64_t top, std::int64_t left) const {
    if (reads_c_) {
      AddC(sums, As<const Out>(c_).From(top, left));
    } else if (alpha_ != 1) {
      ForEachVector(sums,
                    [scale = alpha_](auto, auto, auto, Sum* at) { Store(at, scale * Load(at)); });
    }
    if (activation_ != Activation::kNone) Activate(activation_, sums);
    ForEachVector(sums, [to = As<Out>(y_).From(top, left)](auto i, auto j, auto count, Sum* at)
                            INFINI_OPS_INLINE_LAMBDA {
                              if (to.column_stride == 1)
                                return Store(to.At(i, 0) + j, Load(at), count);
                              Scatter(to.At(i, j), Load(at), count, to.column_stride);
                            });
  }

  template <class Out>
  void AddC(const Sums<Sum>& sums, Matrix<const Out> from) const {
    const auto load = [from](auto i, auto j, auto count) INFINI_OPS_INLINE_LAMBDA {
      if (from.column_stride == 1) return Load(from.At(i, 0) + j, count);
      if (from.column_stride == 0) return Splat<Sum>(Load(from.At(i, 0), 1)[0]);
      return Gather(from.At(i, j), count, from.column_stride);
    };
    ForEachVector(sums, [load, scale = alpha_, weight = Splat(beta_)](
                            auto i, auto j, auto count, Sum* at) INFINI_OPS_INLINE_LAMBDA {
      Store(at, Fma(weight, load(i, j, count), scale * Load(at)));
    });
  }

  DataType dtype_;
  // Their strides count elements.
  Matrix<const std::byte> c_;  // Must not be read unless `reads_c_`.
  Matrix<std::byte> y_;
  Sum alpha_;
  Sum beta_;
  bool reads_c_;
  Activation activation_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_BACKENDS_CPU_OPS_GEMM_EPILOGUE_H_
