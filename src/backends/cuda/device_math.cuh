#ifndef INFINI_OPS_BACKENDS_CUDA_DEVICE_MATH_CUH_
#define INFINI_OPS_BACKENDS_CUDA_DEVICE_MATH_CUH_

// Elements on the device: their storage types, their conversions, and the maths on them.

#include <limits>
#include <type_traits>

#include "backends/cuda/runtime.h"
#include "core/dtypes.h"

#define INFINI_OPS_KERNEL_INLINE __device__ __forceinline__

namespace infini::ops::cuda {

using FloatTypesOfDevice = std::conditional_t<Vendor::kHasFloat64, AllFloatTypes, ModelTypes>;

template <class C>
inline constexpr C kLargestFinite = std::numeric_limits<C>::max();
template <class C>
inline constexpr C kPositiveInfinity = std::numeric_limits<C>::infinity();
template <class C>
inline constexpr C kLog2OfE = static_cast<C>(1.4426950408889634);

/// The vendor's own type for one of ours.
template <class T>
using Native =
    std::conditional_t<std::is_same_v<T, Float16>, __half,
                       std::conditional_t<std::is_same_v<T, BFloat16>, NativeBFloat16, T>>;

template <class T>
INFINI_OPS_KERNEL_INLINE ComputeType<T> Widen(Native<T> value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return __half2float(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return __bfloat162float(value);
  } else {
    return value;
  }
}

template <class T>
INFINI_OPS_KERNEL_INLINE Native<T> Narrow(ComputeType<T> value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return __float2half(value);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return __float2bfloat16(value);
  } else {
    return value;
  }
}

template <class T>
struct ScalarMath {
  using Scalar = T;
  INFINI_OPS_KERNEL_INLINE static T Splat(T value) { return value; }
  INFINI_OPS_KERNEL_INLINE static T ZeroFrom(T limit, T x) { return x < limit ? x : 0; }
  INFINI_OPS_KERNEL_INLINE static T PositivePart(T x) { return x < 0 ? 0 : x; }
  INFINI_OPS_KERNEL_INLINE static T IfLess(T a, T b, T then, T otherwise) {
    return a < b ? then : otherwise;
  }
  INFINI_OPS_KERNEL_INLINE static T Divide(T a, T b) { return a / b; }
  INFINI_OPS_KERNEL_INLINE static T SubtractProduct(T from, T a, T b) { return Fma(-a, b, from); }

  INFINI_OPS_KERNEL_INLINE static float Fma(float a, float b, float c) { return fmaf(a, b, c); }
  INFINI_OPS_KERNEL_INLINE static double Fma(double a, double b, double c) { return fma(a, b, c); }
};

/// The `Math` of the element functions in src/ops, on one float or double.
template <class T>
struct DeviceMath : ScalarMath<T> {
  INFINI_OPS_KERNEL_INLINE static T Abs(T x) { return fabs(x); }
  INFINI_OPS_KERNEL_INLINE static T Exp(T x) { return exp(x); }
  INFINI_OPS_KERNEL_INLINE static T Exp2(T x) { return exp2(x); }
};

template <>
struct DeviceMath<float> : ScalarMath<float> {
  INFINI_OPS_KERNEL_INLINE static float Abs(float x) { return fabsf(x); }
  INFINI_OPS_KERNEL_INLINE static float Exp(float x) { return expf(x); }

#if defined(INFINI_OPS_HAS_NVIDIA_EXTENSIONS) && defined(__CUDA_ARCH__)
  // One instruction each, good to 2 ulp. The library's versions add care for subnormals, which
  // callers keep clear of.
  INFINI_OPS_KERNEL_INLINE static float Divide(float a, float b) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
    return a * b;
  }
  INFINI_OPS_KERNEL_INLINE static float Exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
#else
  INFINI_OPS_KERNEL_INLINE static float Exp2(float x) { return exp2f(x); }
#endif
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_DEVICE_MATH_CUH_
