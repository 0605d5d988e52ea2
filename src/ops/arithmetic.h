#ifndef INFINI_OPS_OPS_ARITHMETIC_H_
#define INFINI_OPS_OPS_ARITHMETIC_H_

// What `add` and `mul` share.

#include <cstdint>
#include <optional>

#include "infini/ops/declaration.h"

namespace infini::ops {

struct ScalarOperand {
  double value;
  /// For integer tensors: the value modulo 2^64.
  std::uint64_t wrapped;
};

/// `input * scale + shift`, which is what either operator does with a number as `other`.
struct Affine {
  ScalarOperand scale{1, 1};
  /// Adding -0 changes nothing, not even -0.
  ScalarOperand shift{-0.0, 0};
};

/// The three tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`).
struct ArithmeticProblem {
  Tensor input;
  Tensor other;
  Tensor out;
  /// If given, it takes the place of `other`.
  std::optional<ScalarOperand> scalar;

  bool empty() const { return out.numel() == 0; }
};

/// Refuses a fraction for integer tensors.
ScalarOperand CheckScalarOperand(const char* name, double value, DataType dtype);

/// The tensors have one numeric dtype, and `out` has the shape that the operands broadcast to.
ArithmeticProblem CheckArithmetic(const Tensor& input, const TensorOr<double>& other,
                                  const Tensor& out);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ARITHMETIC_H_
