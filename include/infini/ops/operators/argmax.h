#ifndef INFINI_OPS_OPERATORS_ARGMAX_H_
#define INFINI_OPS_OPERATORS_ARGMAX_H_

#include <cstdint>
#include <optional>
#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Argmax;

template <>
struct Arguments<Argmax> {
  Tensor input;
  std::optional<std::int64_t> dim;
  bool keepdim = false;
  Tensor out;

  static constexpr const char* kName = "argmax";
  static constexpr const char* kDoc = "";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Attribute("dim", &Arguments::dim),
      Attribute("keepdim", &Arguments::keepdim),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::dim, &Arguments::keepdim, &Arguments::out>>;
};

class Argmax : public Operator<Argmax> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_ARGMAX_H_
