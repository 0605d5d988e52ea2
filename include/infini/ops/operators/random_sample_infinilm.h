#ifndef INFINI_OPS_OPERATORS_RANDOM_SAMPLE_INFINILM_H_
#define INFINI_OPS_OPERATORS_RANDOM_SAMPLE_INFINILM_H_

#include <cstdint>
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

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_RANDOM_SAMPLE_INFINILM_H_
