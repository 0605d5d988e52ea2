#include "core/checks.h"

#include <cstdint>
#include <limits>

#include "core/dtypes.h"
#include "core/layout.h"
#include "core/overlap.h"

namespace infini::ops {

void RequireFloat(NamedTensor argument) {
  if (AllFloatTypes::Contains(argument.tensor.dtype())) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(),
             "; expected float16, bfloat16, float32 or float64");
}

void RequireModelDtype(NamedTensor argument) {
  if (ModelTypes::Contains(argument.tensor.dtype())) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(),
             "; expected float16, bfloat16 or float32");
}

void RequireNumber(NamedTensor argument) {
  if (AllTypes::Contains(argument.tensor.dtype())) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(),
             "; expected an integer or floating-point dtype");
}

void RequireIndices(NamedTensor argument) {
  if (IndexTypes::Contains(argument.tensor.dtype())) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(), "; expected int32 or int64");
}

void RequireDtype(NamedTensor argument, DataType dtype) {
  if (argument.tensor.dtype() == dtype) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(), "; expected ", dtype);
}

void RequireRank(NamedTensor argument, std::size_t rank) {
  if (argument.tensor.ndim() == rank) return;
  RefuseValue(argument.name, " is ", argument.tensor.shape(), "; expected rank ", rank);
}

void RequireRankAtLeast(NamedTensor argument, std::size_t rank) {
  if (argument.tensor.ndim() >= rank) return;
  RefuseValue(argument.name, " is ", argument.tensor.shape(), "; expected rank ", rank, " or more");
}

std::size_t RequireAxis(const char* name, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    RefuseValue(name, " is ", axis, "; expected ", -count, " to ", count - 1);
  }
  return axis < 0 ? axis + count : axis;
}

void RequireSameDtype(NamedTensor argument, NamedTensor model) {
  if (argument.tensor.dtype() == model.tensor.dtype()) return;
  RefuseType(argument.name, " is ", argument.tensor.dtype(), "; expected ", model.tensor.dtype(),
             ", as ", model.name, " is");
}

void RequireShape(NamedTensor argument, const Tensor::Shape& shape) {
  if (argument.tensor.shape() == shape) return;
  RefuseValue(argument.name, " is ", argument.tensor.shape(), "; expected ", shape);
}

void RequireLike(NamedTensor argument, NamedTensor model) {
  RequireSameDtype(argument, model);
  RequireShape(argument, model.tensor.shape());
}

void RequireOneElement(NamedTensor argument) {
  if (argument.tensor.numel() == 1) return;
  RefuseValue(argument.name, " is ", argument.tensor.shape(), "; expected one element");
}

void RequireBroadcastsTo(NamedTensor argument, const char* owner, const Tensor::Shape& shape) {
  if (CommonShape(argument.tensor.shape(), shape) == shape) return;
  RefuseValue(argument.name, " is ", argument.tensor.shape(),
              "; expected a shape that broadcasts to ", owner, " ", shape);
}

void RequireSameDevice(NamedTensor argument, NamedTensor model) {
  if (argument.tensor.device() == model.tensor.device()) return;
  RefuseValue(argument.name, " is on ", argument.tensor.device(), "; expected ",
              model.tensor.device(), ", where ", model.name, " is");
}

void RequireAddressable(NamedTensor argument) {
  const Tensor& tensor = argument.tensor;
  // A quarter of the range, so that the overlap search can add spans up.
  constexpr auto kLongestSpan = std::uint64_t{std::numeric_limits<std::int64_t>::max() / 4};
  std::int64_t count = 1;
  std::uint64_t span = 0;
  bool overflows = false;
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
    const Tensor::Size extent = tensor.shape()[axis];
    if (extent <= 1) continue;
    const auto stride = static_cast<std::uint64_t>(tensor.strides()[axis]);
    std::uint64_t length = 0;
    overflows |= __builtin_mul_overflow(count, extent, &count);
    overflows |= __builtin_mul_overflow(std::min(stride, -stride), extent - 1, &length);
    overflows |= __builtin_add_overflow(span, length, &span);
  }
  overflows |= __builtin_mul_overflow(span, tensor.element_size(), &span);
  if (overflows || span > kLongestSpan) {
    RefuseValue(argument.name, " is ", tensor.shape(), " with strides ", tensor.strides(),
                "; its size overflows int64");
  }
}

void RequireMemory(NamedTensor argument) {
  const Tensor& tensor = argument.tensor;
  if (tensor.numel() == 0) return;
  if (!tensor.data()) RefuseValue(argument.name, " is ", tensor.shape(), " but has no memory");
  if ((reinterpret_cast<std::uintptr_t>(tensor.data()) & (tensor.element_size() - 1)) != 0) {
    RefuseValue(argument.name, " is at ", tensor.data(), "; expected an address aligned to its ",
                tensor.element_size(), "-byte elements");
  }
}

void RequireWritable(NamedTensor argument) {
  const Tensor& tensor = argument.tensor;
  if (tensor.read_only()) RefuseValue(argument.name, " is read-only; expected a writable tensor");
  if (tensor.numel() > 0 && OverlapsItself(tensor)) {
    RefuseValue(argument.name, " is ", tensor.shape(), " with strides ", tensor.strides(),
                ", so it overlaps itself; each element needs its own address");
  }
}

void RequireApart(NamedTensor written, NamedTensor other, Aliasing aliasing) {
  if (aliasing == Aliasing::kAny || written.tensor.numel() == 0 || other.tensor.numel() == 0)
    return;
  const bool in_place_allowed = aliasing == Aliasing::kInPlace;
  if (in_place_allowed && AreSameView(written.tensor, other.tensor)) return;
  if (!Overlap(written.tensor, other.tensor)) return;
  RefuseValue(written.name, " overlaps ", other.name, "; expected separate memory",
              in_place_allowed ? " or exactly the same view" : "");
}

}  // namespace infini::ops
