#include "ops/embedding.h"

#include <cmath>

#include "core/dispatch.h"
#include "core/layout.h"
#include "core/pack.h"

namespace infini::ops {
namespace {

void CheckRenormalization(const Tensor& weight, double max_norm, double norm_type) {
  RequireFloat({"weight", weight});
  RequireNotNegative("max_norm", max_norm);
  if (std::isnan(norm_type) || norm_type <= 0)
    RefuseValue("norm_type is ", norm_type, "; expected more than 0");
}

}  // namespace

EmbeddingProblem Check(const Arguments<Embedding>& args) {
  RequireIndices({"input", args.input});
  RequireRank({"weight", args.weight}, 2);
  const detail::Pack* const pack = args.weight.pack();
  if (pack && !pack->transposed) {
    RefuseValue("weight was packed without trans_b; expected a pack of [V, D], with trans_b");
  }
  if (pack && args.max_norm)
    RefuseValue("max_norm would write to weight, but a pack never changes");
  if (IfOpaque(pack)) {
    RequireFloat({"out", args.out});
  } else {
    RequireSameDtype({"out", args.out}, {"weight", args.weight});
  }
  Tensor::Shape shape = args.input.shape();
  shape.push_back(args.weight.size(1));
  RequireShape({"out", args.out}, shape);
  const std::int64_t rows = Extent(args.weight, 0);
  if (args.padding_idx && (*args.padding_idx < -rows || *args.padding_idx >= rows)) {
    RefuseValue("padding_idx is ", *args.padding_idx, "; expected ", -rows, " to ", rows - 1);
  }
  if (args.max_norm) CheckRenormalization(args.weight, *args.max_norm, args.norm_type);

  Tensor::Strides strides = args.input.strides();
  strides.push_back(0);
  shape.back() = 1;
  EmbeddingProblem problem{args.input.View(shape, strides),
                           args.weight,
                           args.out,
                           args.max_norm,
                           args.norm_type,
                           IfOpaque(pack) ? pack->opaque.front().get() : nullptr};
  MergeDimensions({&problem.out, &problem.indices}, 1);
  return problem;
}

HostIndices IndicesOf(const EmbeddingProblem& problem) {
  return {"input", problem.indices, Extent(problem.weight, 0), "rows of weight"};
}

void CheckValues(const EmbeddingProblem& problem) { IndicesOf(problem).CheckAll(); }

template struct detail::Dispatcher<Embedding>;

}  // namespace infini::ops
