#include "ops/softmax.h"
#include "core/dispatch.h"
#include "core/rows.h"

namespace infini::ops {

SoftmaxProblem Check(const Arguments<Softmax>& args) {
  RequireFloat({"input", args.input});
  const DataType dtype = args.dtype.value_or(args.input.dtype());
  const bool widens =
      dtype == DataType::kFloat32 && ReducedFloatTypes::Contains(args.input.dtype());
  if (dtype != args.input.dtype() && !widens) {
    RefuseType("dtype is ", dtype, " and input is ", args.input.dtype(),
               "; expected the same, or float32 for a 16-bit input");
  }
  RequireDtype({"out", args.out}, dtype);
  RequireShape({"out", args.out}, args.input.shape());
  const std::size_t axis =
      RequireAxis("dim", args.dim, std::max<std::size_t>(args.input.ndim(), 1));

  SoftmaxProblem problem{RowsAlong(args.input, axis), RowsAlong(args.out, axis), /*causal=*/false};
  MergeDimensions({&problem.out, &problem.input}, 1);
  return problem;
}

template struct detail::Dispatcher<Softmax>;

}  // namespace infini::ops
