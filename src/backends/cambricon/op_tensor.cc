#include "backends/cambricon/op_tensor.h"

#include <algorithm>
#include <array>

#include "backends/cambricon/descriptors.h"
#include "backends/common/per_device.h"
#include "backends/common/slices.h"
#include "backends/common/staging.h"

namespace infini::ops::cambricon {
namespace {

using accelerator::WithoutRepeats;
using accelerator::Workspace;

constexpr std::size_t kMostDimensions = 8;

/// The descriptors, which each call on a device sets anew in its turn.
struct OpTensor {
  OpTensor() {
    // What CNNL's other callers pass: a sum spreads NaN either way.
    INFINI_OPS_MLU_CALL(cnnlSetOpTensorDescriptor, operation.get(), CNNL_OP_TENSOR_ADD,
                        CNNL_DTYPE_FLOAT, CNNL_NOT_PROPAGATE_NAN);
  }

  Owned<cnnlOpTensorDescriptor_t> operation = INFINI_OPS_CNNL_CREATE(OpTensorDescriptor);
  TensorDescriptor addend, base, sum;
};

bool IsPacked(const Tensor& tensor) { return WithoutRepeats(tensor).IsContiguous(); }

constexpr accelerator::Reader kOpTensor{IsPacked};

/// A slice of a packed tensor as CNNL takes it: at least a vector, and of size 1 where it repeats.
Tensor SliceGeometry(const Tensor& packed, std::size_t outer_rank) {
  const Tensor::Shape whole = WithoutRepeats(packed).shape();
  const Tensor::Shape shape(whole.begin() + outer_rank, whole.end());
  return {nullptr, shape.empty() ? Tensor::Shape{1} : shape, packed.dtype(), packed.device()};
}

void AddPacked(const Tensor& base, float scale, const Tensor& addend, const Tensor& sum,
               Workspace& workspace) {
  cnnlHandle_t handle = HandleFor(workspace);
  OpTensor& op = accelerator::PerDevice<OpTensor>::Get(workspace.device().index());
  const std::size_t outer_rank = sum.ndim() - std::min(sum.ndim(), kMostDimensions);
  op.addend.Describe(SliceGeometry(addend, outer_rank));
  op.base.Describe(SliceGeometry(base, outer_rank));
  op.sum.Describe(SliceGeometry(sum, outer_rank));

  std::size_t bytes = 0;
  INFINI_OPS_MLU_CALL(cnnlGetOpTensorWorkspaceSize, handle, op.addend.get(), op.base.get(),
                      op.sum.get(), &bytes);
  void* scratch = workspace.Take(bytes);
  const float one = 1;
  const float zero = 0;
  const auto add = [&](const Tensor& scaled, const Tensor& plain, const Tensor& to) {
    INFINI_OPS_MLU_CALL(cnnlOpTensor, handle, op.operation.get(), &scale, op.addend.get(),
                        scaled.data(), &one, op.base.get(), plain.data(), scratch, bytes, &zero,
                        op.sum.get(), to.data_as<void>());
  };
  accelerator::ForEachSlice(kMostDimensions, std::array{addend, base, sum}, add);
}

}  // namespace

void AddScaled(Tensor base, float scale, Tensor addend, Tensor out, Workspace& workspace) {
  MergeDimensions({&out, &base, &addend});
  const DataType dtype = base.dtype();
  // CNNL's result has the shape that its inputs broadcast to, so it lacks what both only repeat.
  const Tensor::Shape shape =
      BroadcastShapes(WithoutRepeats(base).shape(), WithoutRepeats(addend).shape());
  const bool is_direct = out.IsContiguous() && out.dtype() == dtype && out.shape() == shape;
  const Tensor sum = is_direct ? out : workspace.TakeTensor(shape, dtype);
  AddPacked(Readable(base.View(shape, base.strides()), dtype, kOpTensor, workspace), scale,
            Readable(addend.View(shape, addend.strides()), dtype, kOpTensor, workspace), sum,
            workspace);
  if (!is_direct) accelerator::Copy(BroadcastTo(sum, out.shape()), out, workspace);
}

}  // namespace infini::ops::cambricon
