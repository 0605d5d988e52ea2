#include "ops/argmax.h"

#include <algorithm>

#include "core/dispatch.h"
#include "core/rows.h"

namespace infini::ops {
namespace {

ArgmaxProblem SearchAll(const Tensor& input, const Tensor& out) {
  return {input.IsContiguous() ? input.View({input.numel()}, {1}) : input, out.View({}, {})};
}

ArgmaxProblem SearchAlong(std::size_t axis, bool keepdim, const Tensor& input, const Tensor& out) {
  Tensor rows = RowsAlong(input, axis);
  // Merging takes tensors of one rank, so the indices pose as rows of one element.
  Tensor::Shape shape = rows.shape();
  shape.back() = 1;
  Tensor::Strides strides = (keepdim ? RowsAlong(out, axis) : out).strides();
  if (!keepdim) strides.push_back(1);
  Tensor indices = out.View(shape, strides);
  MergeDimensions({&rows, &indices}, 1);
  return {rows, indices.View({indices.shape().begin(), indices.shape().end() - 1},
                             {indices.strides().begin(), indices.strides().end() - 1})};
}

}  // namespace

ArgmaxProblem Check(const Arguments<Argmax>& args) {
  const Tensor& input = args.input;
  RequireNumber({"input", input});
  const std::size_t axis =
      RequireAxis("dim", args.dim.value_or(0), std::max<std::size_t>(input.ndim(), 1));
  RequireDtype({"out", args.out}, DataType::kInt64);
  RequireShape({"out", args.out}, Argmax::ShapeOfResult(input.shape(), args.dim, args.keepdim));

  const ArgmaxProblem problem = args.dim && input.ndim() > 0
                                    ? SearchAlong(axis, args.keepdim, input, args.out)
                                    : SearchAll(input, args.out);
  if (args.dim ? problem.input.size(-1) == 0 : input.numel() == 0) {
    RefuseValue("input is ", input.shape(), "; expected at least one element to search");
  }
  return problem;
}

template struct detail::Dispatcher<Argmax>;

}  // namespace infini::ops
