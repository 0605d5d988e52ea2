#include "backends/aten/ops/sampling/settings.h"

#include <ATen/ops/full.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include <array>
#include <cstdint>
#include <limits>

#include "backends/aten/indexing.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// A scalar goes as an argument of a kernel, which unlike a copy from the host can be captured.
at::Tensor ColumnOn(const at::Device& device, const at::Tensor& values) {
  if (values.dim() == 0) return at::full({1, 1}, values.item(), values.options().device(device));
  return values.to(device).unsqueeze(1);
}

template <class Integer>
at::Tensor IntegerColumn(const PerRow<Integer>& setting, const at::Tensor& logits) {
  return ColumnOn(logits.device(),
                  setting.tensor
                      ? ReadIntegers(*setting.tensor)
                      : at::scalar_tensor(static_cast<std::int64_t>(setting.scalar), at::kLong));
}

at::Tensor FloatColumn(const PerRow<double>& setting, const at::Tensor& logits) {
  const at::Tensor exact =
      setting.tensor ? Read(*setting.tensor) : at::scalar_tensor(setting.scalar, at::kDouble);
  const at::Tensor rounded = exact.to(logits.scalar_type());
  // 0 has a meaning of its own, which a tiny value must not take on.
  return ColumnOn(
      logits.device(),
      at::where(exact.gt(0), rounded.clamp_min(std::numeric_limits<float>::min()), rounded));
}

at::Tensor LowWord(const at::Tensor& bits) { return bits.bitwise_and(std::int64_t{0xffffffff}); }
at::Tensor HighWord(const at::Tensor& bits) { return LowWord(bits.bitwise_right_shift(32)); }

/// That of ops/sampling_math.h, for seeds and draws that may be on a device. An int64 holds a word.
at::Tensor UniformDraws(const at::Tensor& seed, const at::Tensor& draw, at::ScalarType dtype) {
  std::array keys{LowWord(seed), HighWord(seed)};
  const at::Tensor zero = draw.new_zeros({1, 1});
  std::array words{LowWord(draw), HighWord(draw), zero, zero};
  for (int round = 0; round < 10; ++round) {
    // What lies above a word is dropped only here, where it would matter.
    const at::Tensor first = LowWord(words[0]).mul(std::int64_t{0xd2511f53});
    const at::Tensor second = LowWord(words[2]).mul(std::int64_t{0xcd9e8d57});
    words = {second.bitwise_right_shift(32).bitwise_xor(words[1]).bitwise_xor(keys[0]), second,
             first.bitwise_right_shift(32).bitwise_xor(words[3]).bitwise_xor(keys[1]), first};
    keys = {keys[0].add(std::int64_t{0x9e3779b9}), keys[1].add(std::int64_t{0xbb67ae85})};
  }
  return LowWord(words[1]).to(dtype).add(LowWord(words[0]).to(dtype), 0x1p-32).mul_(0x1p-32);
}

}  // namespace

RowSettings SettingsOf(const SamplingProblem& problem, const at::Tensor& logits) {
  const std::int64_t vocabulary = logits.size(1);
  const at::Tensor top_k = IntegerColumn(problem.top_k, logits);
  RowSettings settings{top_k.clamp_max(vocabulary).masked_fill_(top_k.le(0), vocabulary),
                       FloatColumn(problem.top_p, logits),
                       FloatColumn(problem.temperature, logits),
                       {}};
  if (problem.quantile) return settings;
  const at::Tensor draws = IntegerColumn(problem.offset, logits)
                               .add(CountTo(logits.size(0), logits).unsqueeze(1),
                                    static_cast<std::int64_t>(problem.offset_step));
  settings.uniform = UniformDraws(IntegerColumn(problem.seed, logits), draws, logits.scalar_type());
  return settings;
}

}  // namespace infini::ops::aten
