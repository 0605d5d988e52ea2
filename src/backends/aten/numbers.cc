#include "backends/aten/numbers.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/where.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// How many bits of an integer dtype are not its sign.
int Digits(DataType dtype) {
  return static_cast<int>(8 * kDataTypeToSize.at(dtype)) - (IsUnsigned(dtype) ? 0 : 1);
}

/// As the bits of an int64.
std::int64_t Highest(DataType dtype) {
  return static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - Digits(dtype)));
}

/// To int64. PyTorch leaves a float that is out of range undefined, so none reaches its cast.
at::Tensor Saturate(const at::Tensor& floats, DataType to) {
  const double end = std::ldexp(1.0, Digits(to));
  const at::Tensor is_over = floats.ge(end);
  at::Tensor inside = floats.clamp_min(IsUnsigned(to) ? 0 : -end);
  inside.masked_fill_(is_over.logical_or(floats.isnan()), 0);
  if (to == DataType::kUInt64) inside = at::where(inside.ge(end / 2), inside - end, inside);
  return inside.to(at::kLong).masked_fill_(is_over, Highest(to));
}

/// The upper half of the range is halved to fit int64, and keeps its last bit to round as before.
at::Tensor FloatsOfUInt64(const at::Tensor& bits, at::ScalarType dtype) {
  const at::Tensor halved = bits.bitwise_right_shift(1)
                                .bitwise_and(std::numeric_limits<std::int64_t>::max())
                                .bitwise_or(bits.bitwise_and(1));
  return at::where(bits.lt(0), halved.to(dtype) * 2, bits.to(dtype));
}

}  // namespace

bool IsUnsigned(DataType dtype) { return UIntTypes::Contains(dtype); }

at::Tensor Convert(const at::Tensor& values, DataType from, DataType to) {
  if (from == to) return values;
  const at::ScalarType target = TorchDtype(to);
  if (to == DataType::kBool) return values.ne(0);
  const at::Tensor numbers =
      IsUnsigned(from) ? values.to(at::kLong).bitwise_and(Highest(from)) : values;
  if (!AllFloatTypes::Contains(to)) {
    return (numbers.is_floating_point() ? Saturate(Widened(numbers), to) : numbers).to(target);
  }
  const at::ScalarType wide = to == DataType::kFloat64 ? at::kDouble : at::kFloat;
  return (from == DataType::kUInt64 ? FloatsOfUInt64(numbers, wide) : numbers.to(wide)).to(target);
}

at::Tensor InSignedOrder(const at::Tensor& values, DataType dtype) {
  if (!IsUnsigned(dtype)) return values;
  return values.bitwise_xor(std::int64_t{-1} << (8 * values.element_size() - 1));
}

at::Tensor ReadIntegers(const Tensor& view) {
  const at::Tensor integers = Convert(Read(view), view.dtype(), DataType::kInt64);
  return view.dtype() == DataType::kInt64 ? integers.clone() : integers;
}

at::Tensor InverseMagnitudes(const at::Tensor& sizes) {
  const bool is_double = sizes.scalar_type() == at::kDouble;
  const std::int64_t exponent_bits = is_double ? 0x7ff0000000000000 : 0x7f800000;
  return sizes.view(is_double ? at::kLong : at::kInt)
      .bitwise_and(exponent_bits)
      .view(sizes.scalar_type())
      .clamp(LeastNormal(sizes), 1 / LeastNormal(sizes))
      .reciprocal_();
}

double LeastNormal(const at::Tensor& floats) {
  return floats.scalar_type() == at::kDouble ? std::numeric_limits<double>::min()
                                             : std::numeric_limits<float>::min();
}

}  // namespace infini::ops::aten
