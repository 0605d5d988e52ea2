#include "backends/cambricon/ops/gemm/matmul.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cambricon/descriptors.h"
#include "backends/cambricon/operators.h"
#include "backends/common/plan_cache.h"
#include "backends/common/slices.h"
#include "backends/common/staging.h"
#include "core/errors.h"
#include "infini/ops/settings.h"

namespace infini::ops::cambricon {
namespace {

using accelerator::MatrixLayoutOf;
using accelerator::Workspace;

/// One slice of a tensor as CNNL is told of it: `[batch, lines, length]`, in the order of memory.
struct Operand {
  Tensor stored;
  bool transposed;
};

Operand OperandOf(const Tensor& tensor, bool is_batched) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): any other layout has been staged.
  const auto [transposed, pitch] = *MatrixLayoutOf(tensor);
  const Tensor lines = transposed ? Transposed(tensor) : tensor;
  const bool steps = is_batched && tensor.stride(-3) != 0;
  return {tensor.View({steps ? tensor.size(-3) : 1, lines.size(-2), lines.size(-1)},
                      {steps ? tensor.stride(-3) : Extent(lines, -2) * pitch, pitch, 1}),
          transposed};
}

/// All that a plan depends on.
struct Geometry {
  Operand a, b, product;
  bool allows_tf32;
};

struct Plan {
  Plan(cnnlHandle_t handle, const Geometry& geometry) {
    a.Describe(geometry.a.stored);
    b.Describe(geometry.b.stored);
    product.Describe(geometry.product.stored);
    Set(CNNL_MATMUL_DESC_COMPUTE_TYPE, CNNL_DTYPE_FLOAT);
    Set(CNNL_MATMUL_DESC_TRANSA, geometry.a.transposed);
    Set(CNNL_MATMUL_DESC_TRANSB, geometry.b.transposed);
    Set(CNNL_MATMUL_ALLOW_TF32, geometry.allows_tf32);
    Set(CNNL_MATMUL_USE_STRIDE, true);
    ChooseAlgorithm(handle);
  }

  void Set(cnnlMatMulDescAttribute_t attribute, std::int32_t value) const {
    INFINI_OPS_MLU_CALL(cnnlSetMatMulDescAttr, matmul.get(), attribute, &value, sizeof(value));
  }

  void ChooseAlgorithm(cnnlHandle_t handle) {
    const auto heuristic = INFINI_OPS_CNNL_CREATE(MatMulHeuristicResult);
    cnnlMatMulHeuristicResult_t best = heuristic.get();
    int found = 1;  // Some releases never write it.
    INFINI_OPS_MLU_CALL(cnnlGetBatchMatMulExAlgoHeuristic, handle, matmul.get(), a.get(), b.get(),
                        product.get(), nullptr, 1, &best, &found);
    if (found < 1) Fail(Error::Kind::kDevice, "CNNL has no algorithm for this product");
    INFINI_OPS_MLU_CALL(cnnlGetBatchMatMulExHeuristicResult, best, algorithm.get(), &scratch_bytes);
  }

  TensorDescriptor a, b, product;
  Owned<cnnlMatMulDescriptor_t> matmul = INFINI_OPS_CNNL_CREATE(MatMulDescriptor);
  Owned<cnnlMatMulAlgo_t> algorithm = INFINI_OPS_CNNL_CREATE(MatMulAlgo);
  std::size_t scratch_bytes = 0;
};

// The device and the TF32 flag; then each operand's dtype, flag, shape and strides.
using Plans = accelerator::PlanCache<Plan, 2 + 3 * 8>;

Plans::Key KeyOf(const Geometry& geometry) {
  Plans::Key key{geometry.product.stored.device().index(), geometry.allows_tf32};
  auto* next = &key[2];
  for (const Operand* operand : {&geometry.a, &geometry.b, &geometry.product}) {
    *next++ = static_cast<std::uint8_t>(operand->stored.dtype());
    *next++ = operand->transposed;
    next = std::ranges::copy(operand->stored.shape(), next).out;
    next = std::ranges::copy(operand->stored.strides(), next).out;
  }
  return key;
}

bool SuitsMatmul(const Tensor& factor) {
  return MatrixLayoutOf(factor) && (factor.ndim() == 2 || factor.stride(-3) >= 0);
}

constexpr accelerator::Reader kMatmul{SuitsMatmul, 2};

}  // namespace

void Multiply(float alpha, const Tensor& a, const Tensor& b, const Tensor& product,
              Workspace& workspace) {
  const Tensor left = Readable(a, a.dtype(), kMatmul, workspace);
  const Tensor right = Readable(b, b.dtype(), kMatmul, workspace);
  // CNNL gets the innermost batch dimension, but can't repeat both factors along it.
  const bool is_batched = product.ndim() > 2 && (left.stride(-3) != 0 || right.stride(-3) != 0);
  const Geometry geometry{OperandOf(left, is_batched), OperandOf(right, is_batched),
                          OperandOf(product, is_batched), AllowTf32()};

  cnnlHandle_t handle = HandleFor(workspace);
  const auto plan = Plans::Get().Find(KeyOf(geometry), handle, geometry);
  void* scratch = workspace.Take(plan->scratch_bytes);
  const float beta = 0;  // CNNL is not known to honour strides with any other.
  const auto multiply = [&](const Tensor& from_a, const Tensor& from_b, const Tensor& to) {
    INFINI_OPS_MLU_CALL(cnnlBatchMatMulEx, handle, plan->matmul.get(), plan->algorithm.get(),
                        &alpha, plan->a.get(), from_a.data(), plan->b.get(), from_b.data(), &beta,
                        plan->product.get(), to.data_as<void>(), scratch, plan->scratch_bytes);
  };
  accelerator::ForEachSlice(is_batched ? 3 : 2, std::array{left, right, product}, multiply);
}

void ClearGemmPlans() { Plans::Clear(); }

}  // namespace infini::ops::cambricon
