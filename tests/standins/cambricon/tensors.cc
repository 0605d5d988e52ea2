#include "cambricon/tensors.h"

#include <algorithm>
#include <utility>

#include "cambricon/library.h"
#include "common/memory.h"

struct cnnlTensorStruct : standin::Geometry {
  static constexpr const char* kKind = "tensor descriptor";
};

STANDIN_CNNL_OBJECT(TensorDescriptor)

namespace standin {
namespace {

constexpr int kMostDimensions = 8;

bool IsPositive(const Sizes& sizes) { return std::ranges::min(sizes) > 0; }

std::vector<std::byte*> Sorted(std::vector<std::byte*> addresses) {
  if (!std::ranges::is_sorted(addresses)) std::ranges::sort(addresses);
  return addresses;
}

}  // namespace

FloatType TypeOf(cnnlDataType_t dtype) {
  if (dtype == CNNL_DTYPE_HALF) return FloatType::kFloat16;
  if (dtype == CNNL_DTYPE_BFLOAT16) return FloatType::kBFloat16;
  Require(dtype == CNNL_DTYPE_FLOAT, dtype, " is no data type");
  return FloatType::kFloat32;
}

Geometry GeometryOf(cnnlTensorDescriptor_t descriptor) {
  Require(!Live(descriptor).shape.empty(), "a tensor descriptor has not been set");
  return *descriptor;
}

Geometry DenseGeometryOf(cnnlTensorDescriptor_t descriptor) {
  Geometry geometry = GeometryOf(descriptor);
  Require(geometry.strides == DenseStrides(geometry.shape), "a tensor is not contiguous");
  return geometry;
}

Sizes DenseStrides(const Sizes& shape) {
  Sizes strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Sizes Broadcast(const Sizes& left, const Sizes& right) {
  Require(left.size() == right.size(), "the ranks differ");
  Sizes common(left.size());
  std::ranges::transform(left, right, common.begin(), [](std::int64_t x, std::int64_t y) {
    Require(x == y || x == 1 || y == 1, "sizes ", x, " and ", y, " don't broadcast");
    return std::max(x, y);
  });
  return common;
}

Elements::Elements(const char* name, const Geometry& geometry, const void* data, const Sizes& shape)
    : name_(name), type_(geometry.type) {
  const auto size = static_cast<std::int64_t>(SizeOf(type_));
  Require(reinterpret_cast<std::intptr_t>(data) % size == 0, name, " is not aligned");
  addresses_ = {static_cast<std::byte*>(const_cast<void*>(data))};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t step = geometry.shape[axis] == 1 ? 0 : geometry.strides[axis] * size;
    for (std::byte* first : std::exchange(addresses_, {})) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) addresses_.push_back(first + i * step);
    }
  }
  RequireDeviceMemory(name, data, addresses_.back() + size - addresses_.front());
}

std::vector<float> Elements::Read() const {
  std::vector<float> values(addresses_.size());
  std::ranges::transform(addresses_, values.begin(),
                         [&](std::byte* at) { return static_cast<float>(Load(type_, at)); });
  return values;
}

void Elements::Write(const std::vector<float>& values, float beta) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::byte* at = addresses_[i];
    Store(type_, beta == 0 ? values[i] : values[i] + beta * Load(type_, at), at);
  }
}

void Elements::RequireDistinct() const {
  const auto sorted = Sorted(addresses_);
  Require(std::ranges::adjacent_find(sorted) == sorted.end(), name_, " overlaps itself");
}

void Elements::RequireApartFrom(const Elements& input) const {
  if (input.addresses_.back() < addresses_.front()) return;
  if (input.addresses_.front() >= addresses_.back() + SizeOf(type_)) return;
  const auto sorted = Sorted(addresses_);
  for (std::byte* at : input.addresses_) {
    const auto next = std::ranges::upper_bound(sorted, at);
    Require(next == sorted.begin() || next[-1] + SizeOf(type_) <= at, name_, " overlaps ",
            input.name_);
  }
}

void Elements::RequireInPlaceOrApartFrom(const Elements& input) const {
  if (addresses_ != input.addresses_) RequireApartFrom(input);
}

extern "C" {

cnnlStatus_t cnnlSetTensorDescriptorEx_v2(cnnlTensorDescriptor_t tensor, cnnlTensorLayout_t layout,
                                          cnnlDataType_t dtype, int rank,
                                          const std::int64_t shape[],
                                          const std::int64_t strides[]) {
  return LibraryCall(__func__, [&] {
    Require(layout == CNNL_LAYOUT_ARRAY, layout, " is no layout");
    Require(rank > 0 && rank <= kMostDimensions, "a tensor can't have ", rank, " dimensions");
    const Geometry geometry{TypeOf(dtype), {shape, shape + rank}, {strides, strides + rank}};
    Require(IsPositive(geometry.shape), "a tensor is empty");
    Require(IsPositive(geometry.strides), "a stride is not positive");
    Live(tensor) = {geometry};
  });
}

}  // extern "C"
}  // namespace standin
