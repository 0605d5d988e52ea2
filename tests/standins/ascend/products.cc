// The matrix products.

#include <aclnnop/aclnn_addmm.h>
#include <aclnnop/aclnn_baddbmm.h>
#include <aclnnop/aclnn_batch_matmul.h>
#include <aclnnop/aclnn_mm.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "ascend/executor.h"
#include "ascend/runtime.h"

namespace standin {
namespace {

struct Product {
  View left;
  View right;  // With the batch size of `left`.
  View out;
  bool keeps_float32;
};

Product PlanProduct(aclOpExecutor& plan, int rank, const aclTensor* first, const aclTensor* second,
                    const aclTensor* result, int cube_math_type) {
  const View left = plan.Input("the left factor", first, rank, rank);
  const View right = plan.Input("the right factor", second, rank, rank);
  const View out = plan.Output("out", result, rank, rank);
  Require(IsHalf(out.dtype) || out.dtype == ACL_FLOAT, "dtype ", out.dtype, " is not supported");
  Require(left.dtype == out.dtype && right.dtype == out.dtype, "the dtypes differ");
  Require(left.shape.back() == right.shape[rank - 2], "the inner sizes differ");
  Require(out.IsContiguous(), "out is not contiguous");
  Require(cube_math_type >= 0 && cube_math_type <= 3, "cubeMathType is ", cube_math_type);

  // The left factor alone gives the batch size.
  Shape shape = left.shape;
  shape.back() = right.shape.back();
  Require(out.shape == shape, "out has the wrong shape");
  shape[rank - 2] = left.shape.back();
  plan.workspace_size += 4097;
  return {left, right.BroadcastTo(shape), out, cube_math_type == 0};
}

std::vector<double> Multiply(const Product& product) {
  const auto read = [&](const View& view) {
    std::vector<float> values;
    for (const double value : view.Floats()) {
      const auto single = static_cast<float>(value);
      values.push_back(product.keeps_float32 ? single : RoundToTf32(single));
    }
    return values;
  };
  const std::vector<float> left = read(product.left);
  const std::vector<float> right = read(product.right);
  const std::size_t m = product.out.shape[product.out.rank() - 2];
  const std::size_t n = product.out.shape.back();
  const std::size_t k = product.left.shape.back();

  std::vector<double> sums;
  for (std::size_t row = 0; row < left.size() / k; ++row) {
    const float* matrix = &right[row / m * k * n];
    for (std::size_t column = 0; column < n; ++column) {
      float sum = 0;
      for (std::size_t i = 0; i < k; ++i) sum += left[row * k + i] * matrix[i * n + column];
      sums.push_back(sum);
    }
  }
  return sums;
}

Work PlanPlain(const Product& product) {
  return [=] { product.out.Write(Multiply(product)); };
}

Work PlanWithAddend(aclOpExecutor& plan, const Product& product, const aclTensor* self,
                    const aclScalar* beta_scalar, const aclScalar* alpha_scalar) {
  const View& out = product.out;
  const View addend = plan.Input("self", self, 1, out.rank()).BroadcastTo(out.shape);
  Require(addend.dtype == out.dtype, "the dtypes differ");
  const double beta = plan.Use("beta", beta_scalar).Floats()[0];
  const double alpha = plan.Use("alpha", alpha_scalar).Floats()[0];

  // Only the plain sum keeps its terms in float32, and only on an Atlas A2 or A3.
  const std::string_view chip = SocName();
  const bool is_a2_or_a3 = chip == "Ascend910B3" || chip == "Ascend910_9391";
  const bool is_wide = alpha == 1 && beta == 1 && is_a2_or_a3;
  const FloatType type = is_wide ? FloatType::kFloat32 : FloatTypeOf(out.dtype);
  const auto term = [=](double scalar, double value) {
    return std::abs(scalar) <= FLT_EPSILON ? 0 : RoundTo(type, scalar * RoundTo(type, value));
  };
  return [=] {
    std::vector<double> sums = Multiply(product);
    const std::vector<double> addends = addend.Floats();
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = term(alpha, sums[i]) + term(beta, addends[i]);
    }
    product.out.Write(sums);
  };
}

}  // namespace

extern "C" {

aclnnStatus aclnnMmGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2, aclTensor* out,
                                    int8_t math, uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanPlain(PlanProduct(plan, 2, self, mat2, out, math));
  });
}

aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2,
                                             aclTensor* out, int8_t math, uint64_t* size,
                                             aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanPlain(PlanProduct(plan, 3, self, mat2, out, math));
  });
}

aclnnStatus aclnnAddmmGetWorkspaceSize(const aclTensor* self, const aclTensor* mat1,
                                       const aclTensor* mat2, const aclScalar* beta,
                                       const aclScalar* alpha, aclTensor* out, int8_t math,
                                       uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanWithAddend(plan, PlanProduct(plan, 2, mat1, mat2, out, math), self, beta, alpha);
  });
}

aclnnStatus aclnnBaddbmmGetWorkspaceSize(const aclTensor* self, const aclTensor* batch1,
                                         const aclTensor* batch2, const aclScalar* beta,
                                         const aclScalar* alpha, aclTensor* out, int8_t math,
                                         uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanWithAddend(plan, PlanProduct(plan, 3, batch1, batch2, out, math), self, beta, alpha);
  });
}

STANDIN_SECOND_PHASE(aclnnMm)
STANDIN_SECOND_PHASE(aclnnBatchMatMul)
STANDIN_SECOND_PHASE(aclnnAddmm)
STANDIN_SECOND_PHASE(aclnnBaddbmm)

}  // extern "C"
}  // namespace standin
