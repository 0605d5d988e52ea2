#include "ops/routing/shared.h"

#include <cmath>

#include "core/dtypes.h"
#include "core/layout.h"

namespace infini::ops {
namespace {

Tensor SameBitsAs(const Tensor& input, DataType dtype) {
  return {input.data(), input.shape(), dtype, input.device(), input.strides()};
}

}  // namespace

void RequireInt32(NamedTensor argument, const Tensor::Shape& shape) {
  RequireDtype(argument, DataType::kInt32);
  RequireShape(argument, shape);
}

Tensor CheckExpertIds(NamedTensor argument) {
  RequireIndices(argument);
  const Tensor& ids = argument.tensor;
  return SameBitsAs(ids, ids.element_size() == 4 ? DataType::kInt32 : DataType::kInt64);
}

void RequireExpertOrNone(const char* name, std::int64_t id, std::int64_t experts) {
  if (id < -1 || id >= experts) {
    RefuseValue(name, " holds ", id, "; expected -1, or one of the ", experts, " experts");
  }
}

RoutingProblem CheckRouting(NamedTensor input, NamedTensor weights, NamedTensor indices,
                            bool renormalize, double routed_scaling_factor) {
  RequireModelDtype(input);
  RequireRank(input, 2);
  const std::int64_t experts = Extent(input.tensor, 1);
  if (experts > INT32_MAX) {
    RefuseValue(input.name, " is ", input.tensor.shape(), "; expected fewer than 2^31 experts");
  }
  RequireDtype(weights, DataType::kFloat32);
  RequireRank(weights, 2);
  const std::int64_t topk = Extent(weights.tensor, 1);
  if (weights.tensor.size(0) != input.tensor.size(0) || topk < 1 || topk > experts) {
    RefuseValue(weights.name, " is ", weights.tensor.shape(), "; expected [", input.tensor.size(0),
                ", topk], with topk from 1 to ", experts);
  }
  RequireIndices(indices);
  RequireShape(indices, weights.tensor.shape());
  if (!std::isfinite(routed_scaling_factor)) {
    RefuseValue("routed_scaling_factor is ", routed_scaling_factor, "; expected a finite number");
  }
  return {.input = input.tensor,
          .weights = weights.tensor,
          .indices = indices.tensor,
          .renormalize = renormalize,
          .factor = routed_scaling_factor};
}

void SetRoutingOptions(RoutingProblem& problem, const char* bias_name,
                       const std::optional<Tensor>& bias, const std::optional<Tensor>& is_padding,
                       const std::optional<Tensor>& token_expert_indices) {
  if (bias) {
    RequireModelDtype({bias_name, *bias});
    RequireShape({bias_name, *bias}, {problem.input.size(1)});
  }
  if (is_padding) {
    if (is_padding->dtype() != DataType::kBool && is_padding->dtype() != DataType::kUInt8) {
      RefuseType("is_padding is ", is_padding->dtype(), "; expected bool or uint8");
    }
    RequireShape({"is_padding", *is_padding}, {problem.input.size(0)});
    // A caller's bool may hold more than 0 or 1.
    problem.is_padding = SameBitsAs(*is_padding, DataType::kUInt8);
  }
  if (token_expert_indices) {
    RequireInt32({"token_expert_indices", *token_expert_indices}, problem.weights.shape());
    if (token_expert_indices->numel() > INT32_MAX) {
      RefuseValue("token_expert_indices is ", token_expert_indices->shape(),
                  "; expected fewer than 2^31 elements");
    }
  }
  problem.bias = bias;
  problem.token_expert_indices = token_expert_indices;
}

}  // namespace infini::ops
