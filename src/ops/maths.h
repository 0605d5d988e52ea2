#ifndef INFINI_OPS_OPS_MATHS_H_
#define INFINI_OPS_OPS_MATHS_H_

#include <cstdint>

#include "infini/ops/maths.h"

namespace infini::ops {

/// What a function does to integers. Results wrap.
enum class OnIntegers : std::uint8_t { kRefused, kUnchanged, kAbs, kNeg, kSign, kSquare };

/// The tensors have one dtype and one shape, with merged dimensions (see `MergeDimensions`). They
/// are floats, or integers that `on_integers` does not refuse.
struct MathsProblem {
  Tensor input;
  Tensor out;
  MathsFunction function;
  /// Ours and PyTorch's.
  const char* name;
  OnIntegers on_integers;

  bool empty() const { return out.numel() == 0; }
};

MathsProblem Check(const MathsArguments& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MATHS_H_
