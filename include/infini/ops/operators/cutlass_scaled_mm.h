#ifndef INFINI_OPS_OPERATORS_CUTLASS_SCALED_MM_H_
#define INFINI_OPS_OPERATORS_CUTLASS_SCALED_MM_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API CutlassScaledMm;

template <>
struct Arguments<CutlassScaledMm> {
  Tensor a;
  Tensor b;
  Tensor scale_a;
  Tensor scale_b;
  std::optional<Tensor> bias;
  DataType out_dtype = DataType::kFloat16;
  Tensor out;

  static constexpr const char* kName = "cutlass_scaled_mm";
  static constexpr const char* kDoc = R"(Computes (a @ b) * scale_a * scale_b + bias, from int8.

a is [M, K] and b is [K, N], best the transpose of an [N, K] weight. Their product is exact, so K
is below 131072. The scales are float32: one element, or [M, 1] and [1, N]. out is [M, N] and bias
is [N], both of out_dtype, which is float16, bfloat16 or float32.)";

  static constexpr std::tuple kFields{
      Input("a", &Arguments::a),
      Input("b", &Arguments::b),
      Input("scale_a", &Arguments::scale_a),
      Input("scale_b", &Arguments::scale_b),
      Input("bias", &Arguments::bias),
      Attribute("out_dtype", &Arguments::out_dtype),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::a, &Arguments::b, &Arguments::scale_a, &Arguments::scale_b,
                         &Arguments::bias, &Arguments::out_dtype, &Arguments::out>>;
};

class CutlassScaledMm : public Operator<CutlassScaledMm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CUTLASS_SCALED_MM_H_
