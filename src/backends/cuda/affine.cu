// `add` and `mul` with a number as `other`, compiled once for both.

#include "backends/cuda/affine.h"
#include "backends/cuda/elementwise.cuh"

namespace infini::ops::cuda {
namespace {

template <class T>
struct ScaleAndShift {
  T scale;
  T shift;

  __device__ T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      // As unsigned, since a 16-bit product would overflow the int that it is promoted to.
      return static_cast<T>(1U * x * scale + shift);
    } else {
      return x * scale + shift;
    }
  }
};

template <class T>
T ValueAs(ScalarOperand number) {
  return std::is_integral_v<T> ? static_cast<T>(number.wrapped) : static_cast<T>(number.value);
}

}  // namespace

void MapAffine(const Tensor& input, const Affine& affine, const Tensor& out, void* stream) {
  const auto map = [&](auto element) {
    using T = decltype(element);
    using C = ComputeType<T>;
    Map<T, T>(ScaleAndShift<C>{ValueAs<C>(affine.scale), ValueAs<C>(affine.shift)}, stream, out,
              input);
  };
  const DataType dtype = out.dtype();
  if (AllFloatTypes::Contains(dtype)) return VisitType(FloatTypesOfDevice{}, dtype, map);
  VisitType(UIntTypes{}, UnsignedLike(dtype), map);
}

}  // namespace infini::ops::cuda
