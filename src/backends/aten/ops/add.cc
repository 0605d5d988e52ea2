#include "ops/add.h"

#include <ATen/ops/add.h>

#include <type_traits>

#include "backends/aten/launch.h"
#include "backends/aten/views.h"
#include "core/dtypes.h"

namespace infini::ops::aten {
namespace {

/// Alpha as a value of the tensors' signed type, since PyTorch refuses one outside its range.
at::Scalar WrappedAlpha(const AddProblem& problem) {
  return VisitType(UIntTypes{}, UnsignedLike(problem.out.dtype()), [&]<class T>(T) {
    return at::Scalar(static_cast<std::make_signed_t<T>>(problem.integer_alpha));
  });
}

}  // namespace

template <>
void Run(const AddProblem& problem, const Launch& launch) {
  const DataType dtype = problem.out.dtype();
  const at::Scalar alpha =
      AllFloatTypes::Contains(dtype) ? ComputeScalar(problem.alpha, dtype) : WrappedAlpha(problem);
  RunOn(problem.out.device(), launch, [&] {
    at::Tensor other = Read(problem.other);
    // Only PyTorch's CUDA kernel is known to keep alpha and its product in float32 by itself.
    if (ReducedFloatTypes::Contains(dtype) && problem.alpha != 1 && !other.is_cuda()) {
      other = other.to(at::kFloat);
    }
    Update(problem.out,
           [&](at::Tensor& out) { at::add_out(out, Read(problem.input), other, alpha); });
  });
}

}  // namespace infini::ops::aten
