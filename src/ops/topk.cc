#include "ops/topk.h"

#include <algorithm>

#include "core/dispatch.h"
#include "core/rows.h"

namespace infini::ops {

TopkProblem Check(const Arguments<Topk>& args) {
  const Tensor& input = args.input;
  RequireNumber({"input", input});
  const std::size_t axis = RequireAxis("dim", args.dim, std::max<std::size_t>(input.ndim(), 1));
  const Tensor rows = RowsAlong(input, axis);
  const std::int64_t width = Extent(rows, -1);
  const std::int64_t fewest = input.ndim() == 0 ? 1 : 0;
  if (args.k < fewest || args.k > width) {
    RefuseValue("k is ", args.k, " and input is ", input.shape(), "; expected ", fewest, " to ",
                width);
  }

  Tensor::Shape shape = input.shape();
  if (input.ndim() > 0) shape[axis] = args.k;
  RequireSameDtype({"values", args.values}, {"input", input});
  RequireShape({"values", args.values}, shape);
  RequireIndices({"indices", args.indices});
  RequireShape({"indices", args.indices}, shape);
  if (width > INT32_MAX) RequireDtype({"indices", args.indices}, DataType::kInt64);

  TopkProblem problem{rows, RowsAlong(args.values, axis), RowsAlong(args.indices, axis),
                      args.largest};
  MergeDimensions({&problem.input, &problem.values, &problem.indices}, 1);
  return problem;
}

template struct detail::Dispatcher<Topk>;

}  // namespace infini::ops
