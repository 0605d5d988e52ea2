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
  static constexpr const char* kDoc = R"(Computes softmax(scale * query @ key.T + mask) @ value.

As in PyTorch: query is [..., H, L, E], key [..., Hk, S, E], value [..., Hk, S, Ev] and out
[..., H, L, Ev]. Leading dimensions broadcast; with enable_gqa, Hk need only divide H. attn_mask
broadcasts to [..., H, L, S]: bool or uint8 keeps the keys where it is true, and a float mask is
added. is_causal lets query i see keys 0 to i. scale defaults to 1 / sqrt(E). A query that sees no
key gives zeros. dropout_p must be 0.)";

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

class ScaledDotProductAttention : public Operator<ScaledDotProductAttention> {
 public:
  /// The shape of `out`. Throws if the three don't go together.
  INFINI_OPS_API static Tensor::Shape ResultShape(const Tensor& query, const Tensor& key,
                                                  const Tensor& value, bool enable_gqa);

  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& query, const Tensor& key, const Tensor& value) {
    return detail::EmptyLike(query, ResultShape(query, key, value, false));
  }

  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& query, const Tensor& key, const Tensor& value,
                               const std::optional<Tensor>& /*attn_mask*/, double /*dropout_p*/,
                               bool /*is_causal*/, std::optional<double> /*scale*/,
                               bool enable_gqa) {
    return detail::EmptyLike(query, ResultShape(query, key, value, enable_gqa));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_SCALED_DOT_PRODUCT_ATTENTION_H_
