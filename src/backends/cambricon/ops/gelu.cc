#include "backends/cambricon/descriptors.h"
#include "backends/cambricon/operators.h"
#include "backends/common/per_device.h"

namespace infini::ops::cambricon {
namespace {

using accelerator::Workspace;

/// The descriptors. Each call on a device sets the form and `values` anew in its turn.
struct CnnlGelu {
  CnnlGelu() {
    Set(CNNL_ACTIVATION_MODE, CNNL_ACTIVATION_GELU);
    Set(CNNL_ACTIVATION_PREFERENCE, CNNL_COMPUTATION_HIGH_PRECISION);
    Set(CNNL_ACTIVATION_NAN_PROP, CNNL_PROPAGATE_NAN);
  }

  void Set(auto attribute, auto value) const {
    INFINI_OPS_MLU_CALL(cnnlSetActivationDescAttr, activation.get(), attribute, &value,
                        sizeof(value));
  }

  Owned<cnnlActivationDescriptor_t> activation = INFINI_OPS_CNNL_CREATE(ActivationDescriptor);
  TensorDescriptor values;
};

void ActivateContiguous(Activation form, const Tensor& input, const Tensor& out,
                        Workspace& workspace) {
  CnnlGelu& gelu = accelerator::PerDevice<CnnlGelu>::Get(workspace.device().index());
  gelu.Set(CNNL_ACTIVATION_APPROXIMATE, form == Activation::kGeluTanh);
  gelu.values.Describe(out.View({out.numel()}, {1}));
  INFINI_OPS_MLU_CALL(cnnlActivationForward, HandleFor(workspace), gelu.activation.get(), nullptr,
                      gelu.values.get(), input.data(), nullptr, gelu.values.get(),
                      out.data_as<void>());
}

}  // namespace

void Run(const GeluProblem& problem, const Handle& handle) {
  Workspace workspace(problem.out.device(), handle);
  accelerator::Activate(problem.activation, problem.input, problem.out, workspace);
}

void RunCnnlGelu(const GeluProblem& problem, const Handle& handle) {
  const Tensor& input = problem.input;
  const Tensor& out = problem.out;
  Workspace workspace(out.device(), handle);
  const Tensor result = out.IsContiguous() ? out : workspace.TakeTensor(out.shape(), out.dtype());
  if (!input.IsContiguous()) accelerator::Copy(input, result, workspace);
  ActivateContiguous(problem.activation, input.IsContiguous() ? input : result, result, workspace);
  if (!out.IsContiguous()) accelerator::Copy(result, out, workspace);
}

}  // namespace infini::ops::cambricon
