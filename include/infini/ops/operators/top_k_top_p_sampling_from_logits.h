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
  std::string filter_apply_order;
  bool deterministic = false;
  bool check_nan = false;
  TensorOr<std::int64_t> seed;
  TensorOr<std::int64_t> offset;
  TensorOr<double> temperature;
  Tensor out;

  static constexpr const char* kName = "top_k_top_p_sampling_from_logits";
  static constexpr const char* kDoc = "";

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
