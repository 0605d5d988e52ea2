#include "ops/embedding.h"

#include <ATen/ops/linalg_vector_norm.h>

#include "backends/aten/error_flags.h"
#include "backends/aten/indexing.h"
#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

void LimitChosenRows(const EmbeddingProblem& problem, const at::Tensor& tokens, double max_norm) {
  Update(problem.weight, [&](at::Tensor& weight) {
    const at::Tensor rows = Widened(Take(weight, {tokens}));
    const at::Tensor factors = InverseMagnitudes(rows.abs().amax(-1, /*keepdim=*/true));
    const at::Tensor norms =
        at::linalg_vector_norm(rows.mul(factors), problem.norm_type, -1, /*keepdim=*/true)
            .div_(factors);
    const at::Scalar limit = ComputeScalar(max_norm, problem.weight.dtype());
    const at::Tensor is_within = norms.gt(limit).logical_not_().squeeze(-1);
    rows.mul_(norms.add_(EmbeddingProblem::kNormEpsilon).reciprocal_().mul_(limit));
    Put(weight, {tokens.masked_fill(is_within, -1)}, rows);
  });
}

}  // namespace

template <>
void Run(const EmbeddingProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor tokens = ReadIntegers(problem.indices).squeeze(-1);
    FlagAny(Fault::kToken, tokens.lt(0).logical_or_(tokens.ge(Extent(problem.weight, 0))));
    if (problem.max_norm) LimitChosenRows(problem, tokens, *problem.max_norm);
    Write(problem.out, Take(Read(problem.weight), {tokens}));
  });
}

}  // namespace infini::ops::aten
