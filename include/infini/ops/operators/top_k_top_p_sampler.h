#ifndef INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLER_H_
#define INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLER_H_

#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopKTopPSampler;

template <>
struct Arguments<TopKTopPSampler> {
  Tensor logits;
  std::optional<Tensor> k;
  std::optional<Tensor> p;
  Tensor out;

  static constexpr const char* kName = "top_k_top_p_sampler";
  static constexpr const char* kDoc = R"(Deprecated: use top_k_top_p_sampling_from_logits.

Draws as that does at temperature 1, with a random seed. k and p are [1], [B] or None.)";

  static constexpr std::tuple kFields{
      Input("logits", &Arguments::logits),
      HostOrDeviceInput("k", &Arguments::k),
      HostOrDeviceInput("p", &Arguments::p),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::logits, &Arguments::k, &Arguments::p, &Arguments::out>>;
};

class TopKTopPSampler : public Operator<TopKTopPSampler> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLER_H_
