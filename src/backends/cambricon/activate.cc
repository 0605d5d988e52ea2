#include "backends/cambricon/descriptors.h"
#include "backends/cambricon/operators.h"
#include "backends/common/per_device.h"

namespace infini::ops {
namespace cambricon {
namespace {

using accelerator::Workspace;

/// The descriptors. Each call on a device sets `values` anew in its turn.
struct ExactGelu {
  ExactGelu() {
    Set(CNNL_ACTIVATION_MODE, CNNL_ACTIVATION_GELU);
    Set(CNNL_ACTIVATION_PREFERENCE, CNNL_COMPUTATION_HIGH_PRECISION);
    Set(CNNL_ACTIVATION_NAN_PROP, CNNL_PROPAGATE_NAN);
    Set(CNNL_ACTIVATION_APPROXIMATE, false);
  }

  void Set(auto attribute, auto value) const {
    INFINI_OPS_MLU_CALL(cnnlSetActivationDescAttr, activation.get(), attribute, &value,
                        sizeof(value));
  }

  Owned<cnnlActivationDescriptor_t> activation = INFINI_OPS_CNNL_CREATE(ActivationDescriptor);
  TensorDescriptor values;
};

void ActivateContiguous(const Tensor& input, const Tensor& out, Workspace& workspace) {
  ExactGelu& gelu = accelerator::PerDevice<ExactGelu>::Get(workspace.device().index());
  gelu.values.Describe(out.View({out.numel()}, {1}));
  INFINI_OPS_MLU_CALL(cnnlActivationForward, HandleFor(workspace), gelu.activation.get(), nullptr,
                      gelu.values.get(), input.data(), nullptr, gelu.values.get(),
                      out.data_as<void>());
}

void ActivateWithCnnl(const Tensor& input, const Tensor& out, Workspace& workspace) {
  const Tensor result = out.IsContiguous() ? out : workspace.TakeTensor(out.shape(), out.dtype());
  if (!input.IsContiguous()) accelerator::Copy(input, result, workspace);
  ActivateContiguous(input.IsContiguous() ? input : result, result, workspace);
  if (!out.IsContiguous()) accelerator::Copy(result, out, workspace);
}

}  // namespace
}  // namespace cambricon

/// Only the two forms of GELU.
void accelerator::Activate(Activation activation, const Tensor& input, const Tensor& out,
                           Workspace& workspace) {
  if (activation == Activation::kGelu && out.dtype() != DataType::kBFloat16) {
    cambricon::ActivateWithCnnl(input, out, workspace);
  } else {
    cambricon::Launch(GeluProblem{{input, out, activation}}, workspace.stream());
  }
}

}  // namespace infini::ops
