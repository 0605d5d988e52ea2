#include "ops/sampling/shared.h"

#include <random>

#include "core/errors.h"
#include "core/layout.h"

namespace infini::ops {

void RequireVocabulary(const Tensor& logits, const Tensor& out) {
  RequireFloat({"logits", logits});
  const std::int64_t bits = 8 * ElementBytes(out) - (IntTypes::Contains(out.dtype()) ? 1 : 0);
  const std::int64_t most = bits < 31 ? std::int64_t{1} << bits : INT32_MAX;
  if (Extent(logits, -1) < 1 || Extent(logits, -1) > most) {
    RefuseValue("logits is ", logits.shape(), " and out is ", out.dtype(), "; expected 1 to ", most,
                " logits in a row");
  }
}

SamplingProblem CheckBatch(const Tensor& logits, const std::optional<Tensor>& indices,
                           const Tensor& out) {
  RequireRank({"logits", logits}, 2);
  RequireIndices({"out", out});
  RequireVocabulary(logits, out);
  if (indices) {
    RequireIndices({"indices", *indices});
    RequireRank({"indices", *indices}, 1);
  }
  RequireShape({"out", out}, {indices ? indices->size(0) : logits.size(0)});
  return {logits, out, indices};
}

Tensor SpreadOverRows(NamedTensor argument, const Tensor& out) {
  const Tensor& tensor = argument.tensor;
  if (tensor.ndim() > 1 || (tensor.numel() != 1 && tensor.numel() != out.numel())) {
    RefuseValue(argument.name, " is ", tensor.shape(), "; expected one value or ", out.shape());
  }
  return BroadcastTo(tensor, out.shape());
}

std::uint64_t RandomSeed() {
  // Not a generator with a state, which the children of a fork would share.
  thread_local std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace infini::ops
