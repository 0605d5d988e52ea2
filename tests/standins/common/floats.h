// The floating types of device memory, converted without any code from the library under test.

#ifndef INFINI_OPS_TESTS_STANDINS_COMMON_FLOATS_H_
#define INFINI_OPS_TESTS_STANDINS_COMMON_FLOATS_H_

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace standin {

// With the two integers of cuBLASLt's int8 product, which a double holds exactly.
enum class FloatType { kFloat16, kBFloat16, kFloat32, kFloat64, kInt8, kInt32 };

constexpr std::size_t SizeOf(FloatType type) {
  if (type == FloatType::kFloat64) return 8;
  if (type == FloatType::kInt8) return 1;
  return type == FloatType::kFloat32 || type == FloatType::kInt32 ? 4 : 2;
}

// Rounds to nearest even, keeping `bits` of float's 23 bits of mantissa.
inline float RoundMantissa(float value, unsigned bits) {
  if (std::isnan(value)) return NAN;
  const unsigned dropped = 23 - bits;
  auto word = __builtin_bit_cast(std::uint32_t, value);
  word += (1U << (dropped - 1)) - 1 + ((word >> dropped) & 1U);
  return __builtin_bit_cast(float, (word >> dropped) << dropped);
}

inline float RoundToTf32(float value) { return RoundMantissa(value, 10); }

inline std::uint16_t ToBFloat16(float value) {
  return __builtin_bit_cast(std::uint32_t, RoundMantissa(value, 7)) >> 16U;
}

inline float FromBFloat16(std::uint16_t bits) {
  return __builtin_bit_cast(float, std::uint32_t{bits} << 16U);
}

inline double Load(FloatType type, const void* data, std::int64_t index = 0) {
  if (type == FloatType::kFloat64) return static_cast<const double*>(data)[index];
  if (type == FloatType::kFloat32) return static_cast<const float*>(data)[index];
  if (type == FloatType::kFloat16) return static_cast<const _Float16*>(data)[index];
  if (type == FloatType::kInt8) return static_cast<const std::int8_t*>(data)[index];
  if (type == FloatType::kInt32) return static_cast<const std::int32_t*>(data)[index];
  return FromBFloat16(static_cast<const std::uint16_t*>(data)[index]);
}

// The 16-bit types are rounded from float32, as on a device.
inline void Store(FloatType type, double value, void* data, std::int64_t index = 0) {
  const auto single = static_cast<float>(value);
  if (type == FloatType::kFloat64) static_cast<double*>(data)[index] = value;
  if (type == FloatType::kFloat32) static_cast<float*>(data)[index] = single;
  if (type == FloatType::kFloat16) static_cast<_Float16*>(data)[index] = _Float16(single);
  if (type == FloatType::kBFloat16) static_cast<std::uint16_t*>(data)[index] = ToBFloat16(single);
  if (type == FloatType::kInt32) static_cast<std::int32_t*>(data)[index] = std::int32_t(value);
}

inline double RoundTo(FloatType type, double value) {
  const auto single = static_cast<float>(value);
  if (type == FloatType::kFloat64 || type == FloatType::kInt32) return value;
  if (type == FloatType::kFloat32) return single;
  return type == FloatType::kFloat16 ? float{_Float16(single)} : RoundMantissa(single, 7);
}

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_COMMON_FLOATS_H_
