#include "backends/common/workspace.h"
#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/copy.h"
#include "backends/cuda/elementwise.cuh"
#include "ops/cast_math.h"

namespace infini::ops::cuda {
namespace {

using WidestFloat = std::conditional_t<Vendor::kHasFloat64, double, float>;
using Integers = decltype(detail::Both(IntTypes{}, UIntTypes{}));
using IntegersAndBool = decltype(detail::Both(Integers{}, DataTypeList<DataType::kBool>{}));
using TypesOfDevice = decltype(detail::Both(FloatTypesOfDevice{}, IntegersAndBool{}));

template <class T>
struct Scale {
  T factor;
  __device__ T operator()(T value) const { return factor == 0 ? 0 : factor * value; }
};

/// One kernel for all the pairs of dtypes that models seldom convert between.
__global__ void __launch_bounds__(kBlockThreads)
    ConvertKernel(AnyElements from, AnyElements to, std::int64_t count,
                  StridedGeometry<2, 1> geometry) {
  for (std::int64_t item = FirstItem(); item < count; item += GridThreads()) {
    std::int64_t offsets[2];
    geometry.Locate(item, offsets);
    const auto write = [&](auto exact) {
      VisitTypeOnDevice(TypesOfDevice{}, to.dtype, [&](auto element) {
        using T = decltype(element);
        to.As<T>()[offsets[0]] = Narrow<T>(CastNumber<ComputeType<T>>(exact));
      });
    };
    if (IsOneOf(FloatTypesOfDevice{}, from.dtype)) {
      write(from.Read<WidestFloat>(FloatTypesOfDevice{}, offsets[1]));
    } else if (from.dtype == DataType::kUInt64) {
      write(from.As<std::uint64_t>()[offsets[1]]);
    } else {
      write(from.Read<std::int64_t>(IntegersAndBool{}, offsets[1]));
    }
  }
}

}  // namespace

void Convert(Tensor from, Tensor to, void* stream) {
  MergeDimensions({&to, &from});
  if (from.dtype() == to.dtype()) {
    return VisitType(UIntTypes{}, UnsignedLike(to.dtype()), [&](auto bits) {
      Map<decltype(bits), decltype(bits)>(Identity{}, stream, to, from);
    });
  }
  if (!ModelTypes::Contains(from.dtype()) || !ModelTypes::Contains(to.dtype())) {
    const auto count = static_cast<std::int64_t>(to.numel());
    return Launch(ConvertKernel, DivideRoundingUp(count, kBlockThreads), stream, AnyElements(from),
                  AnyElements(to), count, StridedGeometry<2, 1>({&to, &from}));
  }
  if (from.element_size() != to.element_size()) return ScaledCopy(1, from, to, stream);
  if (to.dtype() == DataType::kFloat16) return Map<Float16, BFloat16>(Identity{}, stream, to, from);
  Map<BFloat16, Float16>(Identity{}, stream, to, from);
}

void ScaledCopy(double factor, Tensor from, Tensor to, void* stream) {
  MergeDimensions({&to, &from});
  const bool widens = to.dtype() == DataType::kFloat32;
  VisitType(FloatTypesOfDevice{}, widens ? from.dtype() : to.dtype(), [&](auto narrower) {
    using T = decltype(narrower);
    const Scale<ComputeType<T>> scale{static_cast<ComputeType<T>>(factor)};
    if (from.dtype() == to.dtype()) return Map<T, T>(scale, stream, to, from);
    if (widens) return Map<ComputeType<T>, T>(scale, stream, to, from);
    Map<T, ComputeType<T>>(scale, stream, to, from);
  });
}

}  // namespace infini::ops::cuda

void infini::ops::accelerator::Copy(const Tensor& from, const Tensor& to, Workspace& workspace) {
  cuda::Convert(from, to, workspace.stream());
}
