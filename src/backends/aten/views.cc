#include "backends/aten/views.h"

#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "backends/aten/launch.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops::aten {
namespace {

/// The memory of a view, walked forwards along every axis, and once where the view repeats.
struct Forwards {
  at::Tensor tensor;
  at::DimVector reversed_axes;

  at::Tensor Reorder(const at::Tensor& values) const {
    return reversed_axes.empty() ? values : values.flip(reversed_axes);
  }
};

Forwards Wrap(const Tensor& view) {
  if (view.device().type() == Device::Type::kCambricon && view.dtype() == DataType::kFloat64) {
    Fail(Error::Kind::kUnsupported, "aten declines float64, which torch_mlu would read as float32");
  }
  std::int64_t sizes[kMaxRank] = {};
  std::int64_t strides[kMaxRank] = {};
  at::DimVector reversed_axes;
  auto* lowest = view.data_as<std::byte>();
  std::int64_t span = 1;
  for (auto axis = std::ssize(view.shape()) - 1; axis >= 0; --axis) {
    sizes[axis] = view.stride(axis) == 0 && view.numel() > 0 ? 1 : Extent(view, axis);
    // PyTorch copies a matrix with a stride of 0 for BLAS, even where the stride is never used.
    const bool is_walked = sizes[axis] > 1 && view.numel() > 0;
    strides[axis] = is_walked ? std::abs(view.stride(axis)) : span;
    span = std::max(span, strides[axis] * sizes[axis]);
    if (is_walked && view.stride(axis) < 0) {
      reversed_axes.push_back(axis);
      lowest -= strides[axis] * (sizes[axis] - 1) * ElementBytes(view);
    }
  }
  const c10::Device device = TorchDevice(view.device());
  const at::TensorOptions options = at::dtype(TorchDtype(view.dtype())).device(device);
  return {at::for_blob(lowest, {sizes, view.ndim()})
              .strides(at::IntArrayRef(strides, view.ndim()))
              .options(options)
              .target_device(device)
              .make_tensor(),
          reversed_axes};
}

}  // namespace

at::ScalarType TorchDtype(DataType dtype) {
  // In the order of the enumerators.
  constexpr at::ScalarType kTypes[] = {at::kChar,  at::kShort,  at::kInt,  at::kLong, at::kChar,
                                       at::kShort, at::kInt,    at::kLong, at::kHalf, at::kBFloat16,
                                       at::kFloat, at::kDouble, at::kBool};
  return kTypes[static_cast<std::size_t>(dtype)];
}

at::Scalar ComputeScalar(double value, DataType dtype) {
  return dtype == DataType::kFloat64 ? value : static_cast<float>(value);
}

at::Scalar ComputeScalar(ScalarOperand number, DataType dtype) {
  if (AllFloatTypes::Contains(dtype)) return ComputeScalar(number.value, dtype);
  return VisitType(UIntTypes{}, UnsignedLike(dtype), [&]<class T>(T) {
    return at::Scalar(static_cast<std::make_signed_t<T>>(number.wrapped));
  });
}

at::Tensor Read(const Tensor& view) {
  const Forwards memory = Wrap(view);
  return memory.Reorder(memory.tensor)
      .expand(at::DimVector(view.shape().begin(), view.shape().end()));
}

void Update(const Tensor& view, c10::function_ref<void(at::Tensor&)> write) {
  const Forwards memory = Wrap(view);
  at::Tensor values = memory.Reorder(memory.tensor);
  write(values);
  if (!values.is_same(memory.tensor)) memory.tensor.copy_(memory.Reorder(values));
}

void Write(const Tensor& view, const at::Tensor& values) {
  Update(view, [&](at::Tensor& target) { target.copy_(values); });
}

at::Tensor Widened(const at::Tensor& values) {
  return values.is_floating_point() && values.element_size() == 2 ? values.to(at::kFloat) : values;
}

}  // namespace infini::ops::aten
