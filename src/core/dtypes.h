#ifndef INFINI_OPS_CORE_DTYPES_H_
#define INFINI_OPS_CORE_DTYPES_H_

// From a `DataType` at run time to a C++ type at compile time.

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "infini/ops/data_type.h"
#include "infini/ops/half.h"

namespace infini::ops {

template <DataType kDtype>
using TypeOf = std::tuple_element_t<
    static_cast<std::size_t>(kDtype),
    std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
               std::uint32_t, std::uint64_t, Float16, BFloat16, float, double, bool>>;

/// The dtypes that models are held in, all of which compute in float32.
using ModelTypes = DataTypeList<DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32>;
using IndexTypes =
    DataTypeList<DataType::kInt32, DataType::kInt64, DataType::kUInt32, DataType::kUInt64>;

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// The type in which arithmetic on `T` is done.
template <class T>
using ComputeType = std::conditional_t<kIsHalf<T>, float, T>;

/// Returns `visit(T{})` for the type of `dtype`, which checks have found to be in the list.
template <DataType kFirst, DataType... kRest, class Visit>
auto VisitType(DataTypeList<kFirst, kRest...> /*list*/, DataType dtype, const Visit& visit) {
  if constexpr (sizeof...(kRest) > 0) {
    if (dtype != kFirst) return VisitType(DataTypeList<kRest...>{}, dtype, visit);
  }
  return visit(TypeOf<kFirst>{});
}

template <std::size_t kBytes>
using UnsignedOfSize = std::conditional_t<
    kBytes == 1, std::uint8_t,
    std::conditional_t<kBytes == 2, std::uint16_t,
                       std::conditional_t<kBytes == 4, std::uint32_t, std::uint64_t>>>;

/// The unsigned type of the same size: it moves any dtype, and wraps as any integer must.
constexpr DataType UnsignedLike(DataType dtype) {
  switch (kDataTypeToSize.at(dtype)) {
    case 1:
      return DataType::kUInt8;
    case 2:
      return DataType::kUInt16;
    case 4:
      return DataType::kUInt32;
    default:
      return DataType::kUInt64;
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_DTYPES_H_
