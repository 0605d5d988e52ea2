// c = alpha1 * a + alpha2 * b + beta * c, for contiguous tensors of floats.

#include <optional>

#include "cambricon/library.h"
#include "cambricon/tensors.h"
#include "common/workspace.h"

struct cnnlOpTensorStruct {
  static constexpr const char* kKind = "op-tensor descriptor";
  std::optional<standin::FloatType> compute_type;
};

STANDIN_CNNL_OBJECT(OpTensorDescriptor)

namespace standin {
namespace {

struct Sum {
  Sum(cnnlTensorDescriptor_t a_desc, cnnlTensorDescriptor_t b_desc, cnnlTensorDescriptor_t c_desc)
      : a(DenseGeometryOf(a_desc)), b(DenseGeometryOf(b_desc)), c(DenseGeometryOf(c_desc)) {
    Require(a.type == c.type && b.type == c.type, "the types differ");
    Require(Broadcast(a.shape, b.shape) == c.shape, "c is not the shape that a and b broadcast to");
  }

  // It varies, so that a size that was asked for another sum may be too small.
  std::size_t workspace_bytes() const { return WorkspaceToAskFor(a.shape == b.shape ? 513 : 1025); }

  Geometry a, b, c;
};

}  // namespace

extern "C" {

cnnlStatus_t cnnlSetOpTensorDescriptor(cnnlOpTensorDescriptor_t op, cnnlOpTensorDesc_t kind,
                                       cnnlDataType_t compute_type, cnnlNanPropagation_t /*nan*/) {
  return LibraryCall(__func__, [&] {
    Require(kind == CNNL_OP_TENSOR_ADD, kind, " is no operation");
    Live(op).compute_type = TypeOf(compute_type);
  });
}

cnnlStatus_t cnnlGetOpTensorWorkspaceSize(cnnlHandle_t handle, cnnlTensorDescriptor_t a_desc,
                                          cnnlTensorDescriptor_t b_desc,
                                          cnnlTensorDescriptor_t c_desc, std::size_t* bytes) {
  return LibraryCall(__func__, [&] {
    QueueOf(handle);
    *bytes = Sum(a_desc, b_desc, c_desc).workspace_bytes();
  });
}

cnnlStatus_t cnnlOpTensor(cnnlHandle_t handle, cnnlOpTensorDescriptor_t op, const void* alpha1,
                          cnnlTensorDescriptor_t a_desc, const void* a, const void* alpha2,
                          cnnlTensorDescriptor_t b_desc, const void* b, void* workspace,
                          std::size_t workspace_bytes, const void* beta,
                          cnnlTensorDescriptor_t c_desc, void* c) {
  return LibraryCall(__func__, [&] {
    Require(Live(op).compute_type == FloatType::kFloat32, "the compute type is not set to float");
    const Sum sum(a_desc, b_desc, c_desc);
    RequireWorkspaceOf(sum.workspace_bytes(), workspace_bytes);
    const float a_scale = *static_cast<const float*>(alpha1);
    const float b_scale = *static_cast<const float*>(alpha2);
    const float c_scale = *static_cast<const float*>(beta);
    EnqueueWithWorkspace(QueueOf(handle), workspace, workspace_bytes, [=] {
      const Elements first("a", sum.a, a, sum.c.shape);
      const Elements second("b", sum.b, b, sum.c.shape);
      const Elements result("c", sum.c, c, sum.c.shape);
      result.RequireInPlaceOrApartFrom(first);
      result.RequireInPlaceOrApartFrom(second);
      std::vector<float> values = first.Read();
      const std::vector<float> others = second.Read();
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = a_scale * values[i] + b_scale * others[i];
      }
      result.Write(values, c_scale);
    });
  });
}

}  // extern "C"
}  // namespace standin
