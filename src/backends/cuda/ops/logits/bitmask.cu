#include "backends/cuda/ops/logits/shared.cuh"

namespace infini::ops::cuda {
namespace {

struct Bitmask {
  AnyMatrix logits;
  AnyMatrix words;
  AnyVector indices;
  /// That both have.
  std::int64_t rows;
  Divisor width;
  ErrorFlag bad_row;
};

/// An item is one logit of a listed row. Those of a row that is listed twice write the same.
__global__ void __launch_bounds__(kBlockThreads) BitmaskKernel(Bitmask mask, std::int64_t items) {
  constexpr std::int64_t kWordBits = TokenBitmaskProblem::kWordBits;
  for (std::int64_t item = FirstItem(); item < items; item += GridThreads()) {
    std::int64_t listed = item;
    const std::int64_t token = mask.width.Split(listed);
    const std::int64_t row = mask.indices.ReadOr(IndexTypes{}, listed, listed);
    if (row < 0 || row >= mask.rows) {
      if (token == 0) *mask.bad_row = 1;
      continue;
    }
    const auto word = mask.words.Read<std::uint32_t>(OnlyInt32{}, row, token / kWordBits);
    if ((word >> token % kWordBits & 1U) == 0) {
      mask.logits.Write(FloatTypesOfDevice{}, row, token, -kPositiveInfinity<float>);
    }
  }
}

}  // namespace

template <>
bool NeedsFloat64(const TokenBitmaskProblem& problem) {
  return AnyIsFloat64(problem.logits);
}

template <>
void Run(const TokenBitmaskProblem& problem, const Handle& handle) {
  const Tensor& logits = problem.logits;
  const std::int64_t items =
      Extent(problem.indices ? *problem.indices : logits, 0) * Extent(logits, 1);
  if (items == 0) return;
  const accelerator::DeviceScope scope(logits.device().index());
  const Bitmask mask{AnyMatrix(logits),          AnyMatrix(problem.bitmask),
                     AnyVector(problem.indices), problem.rows(),
                     Divisor(Extent(logits, 1)), ErrorFlagFor(Fault::kLogitIndex, logits.device())};
  Launch(BitmaskKernel, DivideRoundingUp(items, kBlockThreads), handle.stream(), mask, items);
}

}  // namespace infini::ops::cuda
