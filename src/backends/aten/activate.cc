#include "backends/aten/activate.h"

#include <ATen/ops/silu.h>

#include <numbers>

namespace infini::ops::aten {
namespace {

/// Lifts -inf, whose product with 0 would be NaN, to where these functions are 0 even in float64.
at::Tensor AboveFloor(const at::Tensor& x) { return x.clamp_min(-1000); }

}  // namespace

// PyTorch's own `gelu` cancels in the negative tail.
at::Tensor Activate(Activation activation, const at::Tensor& x) {
  constexpr double kTanhSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  switch (activation) {
    case Activation::kRelu:
      return x.relu();
    case Activation::kSigmoid:
      return x.sigmoid();
    case Activation::kSilu:
      return at::silu(AboveFloor(x));
    case Activation::kGelu:
      return x.mul(-std::numbers::sqrt2 / 2).erfc_().mul_(0.5).mul_(AboveFloor(x));
    case Activation::kGeluTanh:
      return x.mul(x)
          .mul_(0.044715 * kTanhSlope)
          .add_(kTanhSlope)
          .mul_(x)
          .sigmoid_()
          .mul_(AboveFloor(x));
    default:
      return x.clone();
  }
}

}  // namespace infini::ops::aten
