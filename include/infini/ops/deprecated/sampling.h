#ifndef INFINI_OPS_DEPRECATED_SAMPLING_H_
#define INFINI_OPS_DEPRECATED_SAMPLING_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API RandomSampleInfinilm;

template <>
struct Arguments<RandomSampleInfinilm> {
  Tensor logits;
  double random_val = 0;
  double topp = 0;
  std::int64_t topk = 0;
  double temperature = 0;
  Tensor out;

  static constexpr const char* kName = "random_sample_infinilm";
  static constexpr const char* kDoc = R"(Deprecated: use top_k_top_p_sampling_from_logits.

Picks a token of logits, [V], into the one integer of out. With cum the running sum of
softmax(logits / temperature) from the likeliest token down, it is the first at which cum reaches
random_val * min(cum[topk - 1], topp). If any of the three floats is 0, it is the likeliest.)";

  static constexpr std::tuple kFields{
      Input("logits", &Arguments::logits),
      Attribute("random_val", &Arguments::random_val),
      Attribute("topp", &Arguments::topp),
      Attribute("topk", &Arguments::topk),
      Attribute("temperature", &Arguments::temperature),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::logits, &Arguments::random_val, &Arguments::topp,
                         &Arguments::topk, &Arguments::temperature, &Arguments::out>>;
};

class RandomSampleInfinilm : public Operator<RandomSampleInfinilm> {};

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

It samples the same tokens as that operator at temperature 1. k and p are [1], [B] or None.)";

  static constexpr std::tuple kFields{
      Input("logits", &Arguments::logits),     HostOrDeviceInput("k", &Arguments::k),
      HostOrDeviceInput("p", &Arguments::p),   Attribute("seed", &Arguments::seed),
      Attribute("offset", &Arguments::offset), Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::logits, &Arguments::k, &Arguments::p,
                                        &Arguments::seed, &Arguments::offset, &Arguments::out>>;
};

class TopKTopPSampleInfinilm : public Operator<TopKTopPSampleInfinilm> {};

class INFINI_OPS_API TopKTopPSampler;

template <>
struct Arguments<TopKTopPSampler> {
  Tensor logits;
  std::optional<Tensor> k;
  std::optional<Tensor> p;
  Tensor out;

  static constexpr const char* kName = "top_k_top_p_sampler";
  static constexpr const char* kDoc = R"(Deprecated: use top_k_top_p_sampling_from_logits.

It samples as that operator does at temperature 1, with a random seed. k and p are [1], [B] or
None.)";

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

#endif  // INFINI_OPS_DEPRECATED_SAMPLING_H_
