#include "ops/convolution.h"

namespace infini::ops {

MergedTail::MergedTail(const Tensor& tensor, int most_dimensions) {
  for (int axis = -1; axis >= -most_dimensions; --axis) {
    if (tensor.size(axis) == 1) continue;
    if (size == 1) stride = tensor.stride(axis);
    if (tensor.stride(axis) != size * stride) return;
    size *= Extent(tensor, axis);
  }
}

GemmProblem ConvolutionProblem::Product(const Tensor& weights, const Tensor& unfolded,
                                        const Tensor& y, std::int64_t first) const {
  GemmProblem product{weights, unfolded, y, y, 1, bias ? 1.0 : 0.0};
  if (bias) {
    // A dimension before the outputs counts groups.
    const Tensor::Stride step = bias->stride(0);
    const Tensor::Size group_count = y.ndim() > 2 ? y.size(-3) : 1;
    const Tensor columns = bias->View({group_count, y.size(-2), Tensor::Size{1}},
                                      {outputs_per_group() * step, step, 0}, first * step);
    product.c = BroadcastTo(y.ndim() > 2 ? columns : columns[0], y.shape());
  }
  for (Tensor* tensor : {&product.a, &product.b, &product.y}) {
    *tensor = BroadcastTo(*tensor, tensor->shape());
  }
  return product;
}

}  // namespace infini::ops
