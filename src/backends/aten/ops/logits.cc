#include "ops/logits.h"

#include <ATen/ops/full.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/where.h>

#include <cmath>
#include <cstdint>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

/// float64, in which the CPU works on logits, unless the device may lack it.
at::ScalarType WorkingDtype(const Tensor& logits) {
  using enum Device::Type;
  const Device::Type type = logits.device().type();
  const bool lacks = type == kAscend || type == kCambricon || type == kIluvatar || type == kMoore;
  return lacks && logits.dtype() != DataType::kFloat64 ? at::kFloat : at::kDouble;
}

/// `[B, 1]` or `[1, 1]`.
at::Tensor SettingColumn(const PerRow<double>& setting, const Tensor& logits) {
  const at::ScalarType dtype = WorkingDtype(logits);
  if (setting.tensor) return Read(*setting.tensor).to(dtype).unsqueeze(1);
  const DataType ours = dtype == at::kDouble ? DataType::kFloat64 : DataType::kFloat32;
  return at::full({1, 1}, ComputeScalar(setting.scalar, ours),
                  at::dtype(dtype).device(TorchDevice(logits.device())));
}

/// Adds each of `terms` at its place in a contiguous matrix, if that exists.
void AddAt(const at::Tensor& matrix, const Places& places, const at::Tensor& terms) {
  const at::Tensor is_outside = AreOutside(matrix, places);
  const at::Tensor flat = places[0].mul(matrix.size(1)).add(places[1]).masked_fill_(is_outside, 0);
  // Adding -0 changes no bit. `index_put_` would check its indices on the host.
  matrix.view(-1).scatter_add_(0, flat.flatten(), terms.masked_fill(is_outside, -0.0).flatten());
}

/// How often each token is in each row's history, as int32 in the shape of `logits`.
at::Tensor CountsOf(const TokenHistory& history, const at::Tensor& logits) {
  const at::Tensor counts = logits.new_zeros(logits.sizes(), at::kInt);
  if (!history.tokens) return counts;
  const at::Tensor tokens = ReadIntegers(*history.tokens);
  at::Tensor rows = CountTo(logits.size(0), logits).unsqueeze(1);
  if (history.cu_lens) {
    const at::Tensor sums = ReadIntegers(*history.cu_lens).contiguous();
    FlagAny(
        Fault::kLogitIndex,
        sums.lt(0).logical_or_(sums.gt(tokens.size(0))).any().logical_or_(sums.diff().lt(0).any()));
    rows = at::searchsorted(sums, CountTo(tokens.size(0), logits), /*out_int32=*/false,
                            /*right=*/true)
               .sub_(1);
  }
  FlagAny(
      Fault::kLogitIndex,
      tokens.lt(-1).logical_or_(tokens.gt(logits.size(1))).logical_and_(AreInside(logits, {rows})));
  AddAt(counts, {rows, tokens}, counts.new_ones(tokens.sizes()));
  return counts;
}

}  // namespace

template <>
void Run(const PenaltiesProblem& problem, const Launch& launch) {
  RunOn(problem.logits.device(), launch, [&] {
    const at::Tensor presence = SettingColumn(problem.presence, problem.logits);
    const at::Tensor frequency = SettingColumn(problem.frequency, problem.logits);
    const at::Tensor repetition = SettingColumn(problem.repetition, problem.logits);
    const at::Tensor is_valid =
        presence.isfinite()
            .logical_and(frequency.isfinite())
            .logical_and(repetition.isfinite().logical_and_(repetition.gt(0)));
    FlagAny(Fault::kLogitSetting, is_valid.logical_not());
    const at::Tensor old = Read(problem.logits);
    const at::Tensor counts = CountsOf(problem.output, old);
    const at::Tensor is_seen = CountsOf(problem.prompt, old).add_(counts).gt(0);
    const at::Tensor x = old.to(presence.scalar_type());
    const at::Tensor loss = counts.mul(frequency).add_(presence).masked_fill_(counts.eq(0), 0);
    const at::Tensor penalised =
        at::where(x.gt(0), x.div(repetition), x.mul(repetition)).sub_(loss);
    Write(problem.logits,
          at::where(is_seen.logical_and_(is_valid), penalised.to(old.scalar_type()), old));
  });
}

template <>
void Run(const LogitBiasProblem& problem, const Launch& launch) {
  RunOn(problem.logits.device(), launch, [&] {
    const Places places{ReadIntegers(problem.rows), ReadIntegers(problem.token_ids)};
    const at::Tensor old = Read(problem.logits);
    FlagAny(Fault::kLogitIndex, AreOutside(old, places));
    if (old.numel() == 0) return;
    const at::Tensor sums = old.new_empty(old.sizes(), WorkingDtype(problem.logits)).copy_(old);
    AddAt(sums, places, Read(problem.bias).to(sums.scalar_type()));
    Write(problem.logits, sums);
  });
}

template <>
void Run(const MinPProblem& problem, const Launch& launch) {
  RunOn(problem.logits.device(), launch, [&] {
    const at::Tensor min_p = SettingColumn(problem.min_p, problem.logits);
    const at::Tensor temperature = SettingColumn(problem.temperature, problem.logits);
    const at::Tensor is_valid =
        min_p.ge(0).logical_and_(min_p.le(1)).logical_and(temperature.ge(0));
    FlagAny(Fault::kLogitSetting, is_valid.logical_not());
    Update(problem.logits, [&](at::Tensor& logits) {
      const at::Tensor x = logits.to(min_p.scalar_type());
      // Whatever is NaN here bans nothing.
      const at::Tensor is_banned =
          x.sub(x.amax(1, /*keepdim=*/true)).lt(temperature.mul(min_p.log()));
      logits.masked_fill_(is_banned.logical_and_(is_valid), -INFINITY);
    });
  });
}

template <>
void Run(const TokenBitmaskProblem& problem, const Launch& launch) {
  constexpr std::int64_t kWordBits = TokenBitmaskProblem::kWordBits;
  const std::int64_t rows = problem.rows();
  const std::int64_t width = Extent(problem.logits, 1);
  RunOn(problem.logits.device(), launch, [&] {
    const at::Tensor words = Read(problem.bitmask).narrow(0, 0, rows).unsqueeze(2);
    const at::Tensor is_banned = words.bitwise_right_shift(CountTo(kWordBits, words).to(at::kInt))
                                     .bitwise_and_(1)
                                     .eq(0)
                                     .flatten(1)
                                     .narrow(1, 0, width);
    if (problem.indices) {
      const at::Tensor listed = ReadIntegers(*problem.indices);
      FlagAny(Fault::kLogitIndex, AreOutside(is_banned, {listed}));
      is_banned.logical_and_(CountTo(rows, words).unsqueeze(1).eq(listed).any(1, /*keepdim=*/true));
    }
    Update(problem.logits, [&](at::Tensor& logits) {
      logits.narrow(0, 0, rows).masked_fill_(is_banned, -INFINITY);
    });
  });
}

}  // namespace infini::ops::aten
