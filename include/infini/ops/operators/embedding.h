#ifndef INFINI_OPS_OPERATORS_EMBEDDING_H_
#define INFINI_OPS_OPERATORS_EMBEDDING_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"
#include "infini/ops/packed_weight.h"

namespace infini::ops {

class INFINI_OPS_API Embedding;

template <>
struct Arguments<Embedding> {
  Tensor input;
  Weight weight;
  std::optional<std::int64_t> padding_idx;
  std::optional<double> max_norm;
  double norm_type = 2;
  bool scale_grad_by_freq = false;
  bool sparse = false;
  Tensor out;

  static bool Renormalizes(const Arguments& args) { return args.max_norm.has_value(); }

  static constexpr const char* kName = "embedding";
  static constexpr const char* kDoc = R"(Looks up rows: out[..., :] = weight[input[...], :].

input holds integers, weight is [V, D], and out has the shape of input followed by D. With
max_norm, each chosen row whose norm_type-norm n is greater is first scaled, in weight itself,
by max_norm / (n + 1e-7). padding_idx, scale_grad_by_freq and sparse concern only gradients,
and change nothing. weight may be a PackedWeight made with trans_b; if that is quantised or on the
CPU, out may have any floating-point dtype.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      InOut("weight", &Arguments::weight, &Arguments::Renormalizes),
      Attribute("padding_idx", &Arguments::padding_idx),
      Attribute("max_norm", &Arguments::max_norm),
      Attribute("norm_type", &Arguments::norm_type),
      Attribute("scale_grad_by_freq", &Arguments::scale_grad_by_freq),
      Attribute("sparse", &Arguments::sparse),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::weight, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::padding_idx,
                         &Arguments::max_norm, &Arguments::norm_type,
                         &Arguments::scale_grad_by_freq, &Arguments::sparse, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::weight, &Arguments::padding_idx,
                         &Arguments::scale_grad_by_freq, &Arguments::sparse, &Arguments::out>>;
};

class Embedding : public Operator<Embedding> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, const Weight& weight) {
    Tensor::Shape shape = input.shape();
    if (weight.ndim() > 0) shape.push_back(weight.size(-1));
    return detail::Empty<Owner>(shape, weight.dtype(), weight.device());
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_EMBEDDING_H_
