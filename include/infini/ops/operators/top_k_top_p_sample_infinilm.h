#ifndef INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLE_INFINILM_H_
#define INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLE_INFINILM_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopKTopPSampleInfinilm;

template <>
struct Arguments<TopKTopPSampleInfinilm> {
  Tensor logits;
  std::optional<Tensor> k;
  std::optional<Tensor> p;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  Tensor out;

  static constexpr const char* kName = "top_k_top_p_sample_infinilm";
  static constexpr const char* kDoc = R"(Deprecated: use top_k_top_p_sampling_from_logits.

Draws the same tokens as that does at temperature 1. k and p are [1], [B] or None.)";

  static constexpr std::tuple kFields{
      Input("logits", &Arguments::logits),     HostOrDeviceInput("k", &Arguments::k),
      HostOrDeviceInput("p", &Arguments::p),   Attribute("seed", &Arguments::seed),
      Attribute("offset", &Arguments::offset), Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::logits, &Arguments::k, &Arguments::p,
                                        &Arguments::seed, &Arguments::offset, &Arguments::out>>;
};

class TopKTopPSampleInfinilm : public Operator<TopKTopPSampleInfinilm> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLE_INFINILM_H_
