#ifndef INFINI_OPS_OPS_ROUTING_SHARED_H_
#define INFINI_OPS_OPS_ROUTING_SHARED_H_

// What the checks of the routers share, with those of the operators that take their routes.

#include <cstdint>
#include <optional>

#include "core/checks.h"
#include "ops/routing.h"

namespace infini::ops {

void RequireInt32(NamedTensor argument, const Tensor::Shape& shape);

/// Takes any of `IndexTypes`, and returns it as signed: all ones is how a router writes -1.
Tensor CheckExpertIds(NamedTensor argument);
void RequireExpertOrNone(const char* name, std::int64_t id, std::int64_t experts);

/// Routes by the input as it is, to as many experts as the outputs are wide.
RoutingProblem CheckRouting(NamedTensor input, NamedTensor weights, NamedTensor indices,
                            bool renormalize, double routed_scaling_factor);

/// Adds what `topk_softmax` and `topk_sigmoid` may be given.
void SetRoutingOptions(RoutingProblem& problem, const char* bias_name,
                       const std::optional<Tensor>& bias, const std::optional<Tensor>& is_padding,
                       const std::optional<Tensor>& token_expert_indices);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ROUTING_SHARED_H_
