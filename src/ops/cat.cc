#include "ops/cat.h"

#include "core/dispatch.h"

namespace infini::ops {

CatProblem Check(const Arguments<Cat>& args) {
  if (args.tensors.empty()) RefuseValue("tensors is empty; expected at least one tensor");
  const Tensor& first = args.tensors.front();
  RequireRankAtLeast({"tensors[0]", first}, 1);
  const std::size_t axis = RequireAxis("dim", args.dim, first.ndim());

  Tensor::Shape shape = first.shape();
  Tensor::Size total = 0;
  for (std::size_t i = 0; i < args.tensors.size(); ++i) {
    const Tensor& part = args.tensors[i];
    if (part.dtype() != first.dtype()) {
      RefuseType("tensors[", i, "] is ", part.dtype(), "; expected ", first.dtype(),
                 ", as tensors[0] is");
    }
    if (part.ndim() == first.ndim()) shape[axis] = part.shape()[axis];
    if (part.shape() != shape) {
      RefuseValue("tensors[", i, "] is ", part.shape(), " and tensors[0] is ", first.shape(),
                  "; they may differ only in the size of dimension ", axis);
    }
    if (__builtin_add_overflow(total, shape[axis], &total)) {
      RefuseValue("the sizes of tensors along dimension ", axis, " overflow int64");
    }
  }
  shape[axis] = total;
  RequireSameDtype({"out", args.out}, {"tensors[0]", first});
  RequireShape({"out", args.out}, shape);
  return {&args.tensors, axis, args.out};
}

template struct detail::Dispatcher<Cat>;

}  // namespace infini::ops
