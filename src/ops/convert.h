#ifndef INFINI_OPS_OPS_CONVERT_H_
#define INFINI_OPS_OPS_CONVERT_H_

// One element from any dtype to any other, on the host.

#include <cstdint>
#include <type_traits>

#include "core/dtypes.h"
#include "core/half_bits.h"
#include "ops/cast_math.h"

namespace infini::ops {

using EveryType = decltype(detail::Both(AllTypes{}, DataTypeList<DataType::kBool>{}));

/// The element as a `double`, an `int64_t` or a `uint64_t`, whichever holds its type exactly.
template <class T>
[[gnu::always_inline]] inline auto ReadExactly(const T* element) {
  if constexpr (std::is_same_v<T, Float16>) {
    return double{WidenFloat16<float>(std::uint32_t{element->bits})};
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return double{WidenBFloat16<float>(std::uint32_t{element->bits})};
  } else if constexpr (std::is_same_v<T, bool>) {
    // As a byte: a caller's may hold more than 0 or 1.
    return std::uint64_t{*reinterpret_cast<const unsigned char*>(element) != 0};
  } else if constexpr (std::is_floating_point_v<T>) {
    return double{*element};
  } else {
    return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{*element};
  }
}

template <class To, class From>
[[gnu::always_inline]] inline To ConvertTo(From value) {
  if constexpr (std::is_same_v<To, Float16>) {
    return {static_cast<std::uint16_t>(RoundToFloat16<std::uint32_t>(CastNumber<float>(value)))};
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return {static_cast<std::uint16_t>(RoundToBFloat16<std::uint32_t>(CastNumber<float>(value)))};
  } else {
    return CastNumber<To>(value);
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CONVERT_H_
