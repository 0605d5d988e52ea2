#include "backends/aten/float8.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "backends/aten/views.h"

namespace infini::ops::aten {

at::Tensor EncodeFloat8(const at::Tensor& heads, Float8 format, const Tensor& scales) {
  const at::Tensor floats = Widened(heads).div(Read(scales).reshape({-1, 1}));
  const bool is_e4m3 = format == Float8::kE4M3;
  const int mantissa_bits = is_e4m3 ? 3 : 2;
  const auto least_normal = std::bit_cast<std::int32_t>(is_e4m3 ? 0x1p-6F : 0x1p-14F);
  constexpr std::int32_t kExponentBits = 0x7f800000;

  const at::Tensor magnitude = floats.abs().clamp_max_(is_e4m3 ? 448 : 57344);
  const at::Tensor power =
      magnitude.view(at::kInt).bitwise_and(kExponentBits).clamp_min_(least_normal);
  // Steps within the binade, counted from 0 so that they carry into the exponent.
  const at::Tensor steps = magnitude.div(power.view(at::kFloat)).mul_(1 << mantissa_bits).round_();
  const at::Tensor codes = steps.add_(power.sub(least_normal), std::ldexp(1.0, mantissa_bits - 23));
  codes.masked_fill_(floats.isnan(), 0x7f);
  return codes.add_(floats.view(at::kInt).lt(0), -128).to(at::kChar);
}

at::Tensor DecodeFloat8(const at::Tensor& codes, Float8 format, const Tensor& scales) {
  const bool is_e4m3 = format == Float8::kE4M3;
  // An E5M2 code is the upper byte of a float16. With a 0 in front of its exponent, so is an E4M3
  // code, of one that is 256 times too small.
  const at::Tensor magnitudes = codes.bitwise_and(0x7f).to(at::kShort);
  const at::Tensor floats = magnitudes.mul(is_e4m3 ? 128 : 256).view(at::kHalf).to(at::kFloat);
  if (is_e4m3) floats.mul_(256).masked_fill_(magnitudes.eq(0x7f), NAN);
  return floats.where(codes.ge(0), floats.neg()).mul_(Read(scales).reshape({-1, 1}));
}

}  // namespace infini::ops::aten
