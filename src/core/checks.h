#ifndef INFINI_OPS_CORE_CHECKS_H_
#define INFINI_OPS_CORE_CHECKS_H_

// The checks that every operator gets from its declaration, and those that many ask for.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/errors.h"
#include "infini/ops/declaration.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

struct NamedTensor {
  const char* name;
  const Tensor& tensor;
};

void RequireFloat(NamedTensor argument);
/// float16, bfloat16 or float32.
void RequireModelDtype(NamedTensor argument);
void RequireNumber(NamedTensor argument);
/// int32, int64 or their unsigned kin.
void RequireIndices(NamedTensor argument);
void RequireDtype(NamedTensor argument, DataType dtype);
void RequireRank(NamedTensor argument, std::size_t rank);
void RequireRankAtLeast(NamedTensor argument, std::size_t rank);
/// Returns `axis` counted from the front; a negative one counts from the end.
std::size_t RequireAxis(const char* name, std::int64_t axis, std::size_t rank);
void RequireSameDtype(NamedTensor argument, NamedTensor model);
void RequireShape(NamedTensor argument, const Tensor::Shape& shape);
/// The same dtype and shape.
void RequireLike(NamedTensor argument, NamedTensor model);
void RequireOneElement(NamedTensor argument);
/// `owner` says whose shape it is.
void RequireBroadcastsTo(NamedTensor argument, const char* owner, const Tensor::Shape& shape);
void RequireSameDevice(NamedTensor argument, NamedTensor model);
/// Its element count and its span in bytes fit in 64 bits, with room for sums of them.
void RequireAddressable(NamedTensor argument);
/// Its pointer is aligned and, unless it is empty, not null.
void RequireMemory(NamedTensor argument);
void RequireWritable(NamedTensor argument);
void RequireApart(NamedTensor written, NamedTensor other, Aliasing aliasing);

template <class Number>
void RequireNotNegative(const char* name, Number value) {
  if (!(value >= 0)) RefuseValue(name, " is ", value, "; expected 0 or more");
}

template <class T>
inline constexpr bool kIsTensorOr = false;
template <class Scalar>
inline constexpr bool kIsTensorOr<TensorOr<Scalar>> = true;

/// Calls `visit(field, named_tensor)` for each tensor of a call, those in lists included.
template <class Args, class Visit>
void ForEachTensor(const Args& args, const Visit& visit) {
  detail::ForEachField<Args>([&](const auto& field) {
    const auto& value = args.*field.member;
    using Value = std::decay_t<decltype(value)>;
    if constexpr (std::is_base_of_v<Tensor, Value>) {
      visit(field, NamedTensor{field.name, value});
    } else if constexpr (std::is_same_v<Value, std::optional<Tensor>>) {
      if (value) visit(field, NamedTensor{field.name, *value});
    } else if constexpr (kIsTensorOr<Value>) {
      if (value.tensor) visit(field, NamedTensor{field.name, *value.tensor});
    } else if constexpr (std::is_same_v<Value, std::vector<Tensor>>) {
      for (const Tensor& tensor : value) visit(field, NamedTensor{field.name, tensor});
    }
  });
}

/// What an operator's own check relies on. Returns the device that all the tensors are on.
template <class Args>
Device CheckGeometry(const Args& args) {
  std::optional<NamedTensor> first;
  ForEachTensor(args, [&](const auto& field, NamedTensor argument) {
    if (!first) first.emplace(argument);
    if (!field.may_be_on_host || argument.tensor.device().type() != Device::Type::kCpu) {
      RequireSameDevice(argument, *first);
    }
    RequireAddressable(argument);
  });
  return first ? first->tensor.device() : Device{};
}

template <class Args>
void CheckMemory(const Args& args) {
  ForEachTensor(args, [](const auto& /*field*/, NamedTensor argument) { RequireMemory(argument); });
  ForEachTensor(args, [&](const auto& field, NamedTensor written) {
    if (!field.IsWritten(args)) return;
    RequireWritable(written);
    ForEachTensor(args, [&](const auto& other_field, NamedTensor other) {
      if (&other.tensor != &written.tensor) RequireApart(written, other, other_field.aliasing);
    });
  });
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_CHECKS_H_
