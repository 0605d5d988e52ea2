#include "ops/cache_write.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// `RoundToFloat8`, as int8, by arithmetic: few back ends have PyTorch's 8-bit floats.
at::Tensor Float8Codes(const at::Tensor& floats, Float8 format) {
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

void WriteSide(const CacheWriteProblem& problem, const CacheSide& side, const Places& slots) {
  if (side.source.numel() == 0) return;
  at::Tensor heads = Read(side.source);
  if (problem.float8) {
    heads = Float8Codes(Widened(heads).div(Read(side.scale).reshape({})), *problem.float8);
  }
  Update(side.cache,
         [&](at::Tensor& cache) { Put(cache, slots, heads.unflatten(2, cache.sizes().slice(3))); });
}

}  // namespace

template <>
void Run(const CacheWriteProblem& problem, const Launch& launch) {
  const std::int64_t page_size = Extent(problem.key.cache, 1);
  RunOn(problem.slots.device(), launch, [&] {
    const at::Tensor slots = ReadIntegers(problem.slots);
    const at::Tensor is_bad = slots.ge(Extent(problem.key.cache, 0) * page_size);
    // A uint64 past the range of int64 reads as negative, but does not ask to be skipped.
    if (IsUnsigned(problem.slots.dtype())) is_bad.logical_or_(slots.lt(0));
    FlagAny(Fault::kSlot, is_bad);
    if (page_size == 0) return;
    const Places places{slots.div(page_size, "floor"), slots.remainder(page_size)};
    WriteSide(problem, problem.key, places);
    WriteSide(problem, problem.value, places);
  });
}

}  // namespace infini::ops::aten
