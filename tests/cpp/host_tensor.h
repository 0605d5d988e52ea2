#ifndef INFINI_OPS_TESTS_CPP_HOST_TENSOR_H_
#define INFINI_OPS_TESTS_CPP_HOST_TENSOR_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "infini/ops.h"

namespace infini::ops {

inline constexpr DataType kFloats[] = {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32,
                                       DataType::kFloat64};

/// A tensor class as an engine would have its own. Its memory has no slack, so that
/// AddressSanitizer sees any access past the end.
class HostTensor {
 public:
  using Shape = std::vector<std::size_t>;

  static HostTensor Empty(const Shape& shape, DataType dtype, Device /*device*/ = {}) {
    return {shape, dtype};
  }

  static HostTensor Of(const Shape& shape, const std::vector<double>& values,
                       DataType dtype = DataType::kFloat32) {
    HostTensor tensor(shape, dtype);
    for (std::size_t i = 0; i < values.size(); ++i) tensor.Set(i, values[i]);
    return tensor;
  }

  /// Whole numbers from -3 to 3 times `scale`.
  static HostTensor Random(const Shape& shape, DataType dtype, unsigned seed, double scale = 1) {
    std::minstd_rand generator(seed);
    std::vector<double> values(Tensor(nullptr, shape).numel());
    for (double& value : values) value = (static_cast<int>(generator() % 7) - 3) * scale;
    return Of(shape, values, dtype);
  }

  const void* data() const { return bytes_.data(); }
  const Shape& shape() const { return shape_; }
  DataType dtype() const { return dtype_; }
  Device device() const { return {}; }
  Tensor::Strides strides() const { return Tensor(nullptr, shape_).strides(); }

  std::vector<double> Values() const {
    std::vector<double> values(bytes_.size() / kDataTypeToSize.at(dtype_));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = Get(i);
    return values;
  }

 private:
  HostTensor(const Shape& shape, DataType dtype)
      : shape_(shape),
        dtype_(dtype),
        bytes_(Tensor(nullptr, shape).numel() * kDataTypeToSize.at(dtype), std::byte{0xff}) {}

  template <class T>
  void Write(std::size_t i, T value) {
    std::memcpy(&bytes_[i * sizeof(T)], &value, sizeof(T));
  }

  template <class T>
  T Read(std::size_t i) const {
    T value;
    std::memcpy(&value, &bytes_[i * sizeof(T)], sizeof(T));
    return value;
  }

  void Set(std::size_t i, double value) {
    const auto single = static_cast<float>(value);
    if (dtype_ == DataType::kFloat16) return Write(i, Float16::FromFloat(single));
    if (dtype_ == DataType::kBFloat16) return Write(i, BFloat16::FromFloat(single));
    if (dtype_ == DataType::kInt8) return Write(i, static_cast<signed char>(value));
    if (dtype_ == DataType::kInt32) return Write(i, static_cast<std::int32_t>(value));
    if (dtype_ == DataType::kFloat32) return Write(i, single);
    Write(i, value);
  }

  double Get(std::size_t i) const {
    if (dtype_ == DataType::kFloat16) return Read<Float16>(i).ToFloat();
    if (dtype_ == DataType::kBFloat16) return Read<BFloat16>(i).ToFloat();
    if (dtype_ == DataType::kInt8) return Read<signed char>(i);
    if (dtype_ == DataType::kInt32) return Read<std::int32_t>(i);
    if (dtype_ == DataType::kFloat32) return Read<float>(i);
    return Read<double>(i);
  }

  Shape shape_;
  DataType dtype_;
  std::vector<std::byte> bytes_;
};

/// The others differ from one of these only in their int8 kernels.
inline std::vector<std::string_view> FloatIsas() {
  auto isas = CpuIsas();
  std::erase_if(isas, [](std::string_view isa) {
    return isa.ends_with("_vnni") || isa.ends_with("_dot") || isa.ends_with("_i8mm");
  });
  return isas;
}

using Values = std::vector<double>;

template <class Action>
void ExpectError(Error::Kind kind, const std::string& part, const Action& action) {
  try {
    action();
    ADD_FAILURE() << "nothing was thrown; expected: " << part;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind);
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_TESTS_CPP_HOST_TENSOR_H_
