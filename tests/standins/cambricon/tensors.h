// Tensor descriptors, and the memory that they describe.

#ifndef INFINI_OPS_TESTS_STANDINS_CAMBRICON_TENSORS_H_
#define INFINI_OPS_TESTS_STANDINS_CAMBRICON_TENSORS_H_

#include <cnnl.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/floats.h"

namespace standin {

using Sizes = std::vector<std::int64_t>;

struct Geometry {
  FloatType type = FloatType::kFloat32;
  Sizes shape;
  Sizes strides;

  bool operator==(const Geometry&) const = default;
};

FloatType TypeOf(cnnlDataType_t dtype);

// Requires a live descriptor that has been set.
Geometry GeometryOf(cnnlTensorDescriptor_t descriptor);
// Requires it to be contiguous too.
Geometry DenseGeometryOf(cnnlTensorDescriptor_t descriptor);

Sizes DenseStrides(const Sizes& shape);
// Requires the same rank.
Sizes Broadcast(const Sizes& left, const Sizes& right);

// A tensor's elements in row-major order, after broadcasting.
class Elements {
 public:
  // Requires them to be aligned, and in the current device's memory.
  Elements(const char* name, const Geometry& geometry, const void* data, const Sizes& shape);

  std::vector<float> Read() const;
  // Adds `beta` times the old values, which are not read if it is 0.
  void Write(const std::vector<float>& values, float beta = 0) const;

  // As a result.
  void RequireDistinct() const;
  void RequireApartFrom(const Elements& input) const;
  void RequireInPlaceOrApartFrom(const Elements& input) const;

 private:
  const char* name_;
  FloatType type_;
  std::vector<std::byte*> addresses_;
};

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_CAMBRICON_TENSORS_H_
