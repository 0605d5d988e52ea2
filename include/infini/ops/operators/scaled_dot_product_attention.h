#ifndef INFINI_OPS_OPERATORS_SCALED_DOT_PRODUCT_ATTENTION_H_
#define INFINI_OPS_OPERATORS_SCALED_DOT_PRODUCT_ATTENTION_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API ScaledDotProductAttention;

template <>
struct Arguments<ScaledDotProductAttention> {
  Tensor query;
  Tensor key;
  Tensor value;
  std::optional<Tensor> attn_mask;
  double dropout_p = 0;
  bool is_causal = false;
  std::optional<double> scale;
  bool enable_gqa = false;
  Tensor out;

  static constexpr const char* kName = "scaled_dot_product_attention";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("query", &Arguments::query),
      Input("key", &Arguments::key),
      Input("value", &Arguments::value),
      Input("attn_mask", &Arguments::attn_mask),
      Attribute("dropout_p", &Arguments::dropout_p),
      Attribute("is_causal", &Arguments::is_causal),
      Attribute("scale", &Arguments::scale),
      Attribute("enable_gqa", &Arguments::enable_gqa),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::query, &Arguments::key, &Arguments::value, &Arguments::out>,
               Signature<&Arguments::query, &Arguments::key, &Arguments::value,
                         &Arguments::attn_mask, &Arguments::dropout_p, &Arguments::is_causal,
                         &Arguments::scale, &Arguments::enable_gqa, &Arguments::out>>;
};

class ScaledDotProductAttention : public Operator<ScaledDotProductAttention> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SCALED_DOT_PRODUCT_ATTENTION_H_
