#ifndef INFINI_OPS_OPERATORS_FUSED_MOE_H_
#define INFINI_OPS_OPERATORS_FUSED_MOE_H_

#include <string>
#include <tuple>

#include "infini/ops/operator.h"
#include "infini/ops/packed_weight.h"

namespace infini::ops {

class INFINI_OPS_API FusedMoe;

template <>
struct Arguments<FusedMoe> {
  Tensor x;
  Weight gate_up;
  Weight down;
  Tensor topk_weights;
  Tensor topk_ids;
  std::string activation = "silu";
  Tensor out;

  static constexpr const char* kName = "fused_moe";
  static constexpr const char* kDoc =
      R"(Sends each token through its experts, and sums their results.

out[t] is the sum over slots s of topk_weights[t, s] * down[e] @ (activation(gate) * up), where
e is topk_ids[t, s], and gate and up are the two halves of gate_up[e] @ x[t]. An id of -1 adds
nothing. x and out are [T, H], gate_up is [E, 2 * I, H], down is [E, H, I], and the other two
are [T, slots]. Each weight may be a PackedWeight made with trans_b. Floats may each be float32,
float16 or bfloat16; all arithmetic is float32. The activation is "silu", "gelu", "gelu_tanh"
or "relu".)";

  static constexpr std::tuple kFields{
      Input("x", &Arguments::x, Aliasing::kInPlace),
      Input("gate_up", &Arguments::gate_up),
      Input("down", &Arguments::down),
      Input("topk_weights", &Arguments::topk_weights),
      Input("topk_ids", &Arguments::topk_ids),
      Attribute("activation", &Arguments::activation),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<
      Signature<&Arguments::x, &Arguments::gate_up, &Arguments::down, &Arguments::topk_weights,
                &Arguments::topk_ids, &Arguments::out>,
      Signature<&Arguments::x, &Arguments::gate_up, &Arguments::down, &Arguments::topk_weights,
                &Arguments::topk_ids, &Arguments::activation, &Arguments::out>>;
};

class FusedMoe : public Operator<FusedMoe> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_FUSED_MOE_H_
