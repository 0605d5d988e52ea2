#ifndef INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLING_FROM_LOGITS_H_
#define INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLING_FROM_LOGITS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API TopKTopPSamplingFromLogits;

template <>
struct Arguments<TopKTopPSamplingFromLogits> {
  Tensor logits;
  TensorOr<std::int64_t> top_k;
  TensorOr<double> top_p;
  std::optional<Tensor> indices;
  std::string filter_apply_order = "top_k_first";
  bool deterministic = true;
  bool check_nan = false;
  TensorOr<std::int64_t> seed;
  TensorOr<std::int64_t> offset;
  TensorOr<double> temperature;
  Tensor out;

  static constexpr const char* kName = "top_k_top_p_sampling_from_logits";
  static constexpr const char* kDoc =
      R"(Samples a token from each row of logits, [B, V], into out, [B].

It samples from softmax(logits / temperature), limited to the top_k likeliest tokens and to the
fewest whose probability reaches top_p. With filter_apply_order "top_k_first", top_p is a fraction
of what top_k kept; with "joint", of the whole row. None, top_k <= 0 and top_p outside (0, 1) keep
every token. Temperature 0 takes the largest logit.

top_k, top_p, seed, offset and temperature are each a scalar, or a tensor with one value or one
for each row. Row r uses the seed's random number at offset + r. If seed or offset has a value for
each row, a row uses the number at its offset, wherever it is in the batch. No seed means a random
one.

With indices, row r samples from logits[indices[r]]. A NaN logit is never chosen, and is an error
with check_nan. A row with no possible token gives -1. deterministic is ignored, as every call is
deterministic.)";

  static constexpr std::tuple kFields{
      Input("logits", &Arguments::logits),
      HostOrDeviceInput("top_k", &Arguments::top_k),
      HostOrDeviceInput("top_p", &Arguments::top_p),
      Input("indices", &Arguments::indices),
      Attribute("filter_apply_order", &Arguments::filter_apply_order),
      Attribute("deterministic", &Arguments::deterministic),
      Attribute("check_nan", &Arguments::check_nan),
      HostOrDeviceInput("seed", &Arguments::seed),
      HostOrDeviceInput("offset", &Arguments::offset),
      HostOrDeviceInput("temperature", &Arguments::temperature),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<
      Signature<&Arguments::logits, &Arguments::top_k, &Arguments::top_p, &Arguments::seed,
                &Arguments::offset, &Arguments::temperature, &Arguments::out>,
      Signature<&Arguments::logits, &Arguments::top_k, &Arguments::top_p, &Arguments::indices,
                &Arguments::filter_apply_order, &Arguments::deterministic, &Arguments::check_nan,
                &Arguments::seed, &Arguments::offset, &Arguments::out>,
      Signature<&Arguments::logits, &Arguments::top_k, &Arguments::top_p, &Arguments::indices,
                &Arguments::filter_apply_order, &Arguments::deterministic, &Arguments::check_nan,
                &Arguments::seed, &Arguments::offset, &Arguments::temperature, &Arguments::out>>;
};

class TopKTopPSamplingFromLogits : public Operator<TopKTopPSamplingFromLogits> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_TOP_K_TOP_P_SAMPLING_FROM_LOGITS_H_
