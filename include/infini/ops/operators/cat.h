#ifndef INFINI_OPS_OPERATORS_CAT_H_
#define INFINI_OPS_OPERATORS_CAT_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Cat;

template <>
struct Arguments<Cat> {
  std::vector<Tensor> tensors;
  std::int64_t dim = 0;
  Tensor out;

  static constexpr const char* kName = "cat";
  static constexpr const char* kDoc = R"(Joins tensors along dim.

There is at least one. They share their rank, their other sizes and their dtype with out. A
negative dim counts from the end.)";

  static constexpr std::tuple kFields{
      Input("tensors", &Arguments::tensors),
      Attribute("dim", &Arguments::dim),
      Output("out", &Arguments::out),
  };

  using Signatures = TypeList<Signature<&Arguments::tensors, &Arguments::out>,
                              Signature<&Arguments::tensors, &Arguments::dim, &Arguments::out>>;
};

class Cat : public Operator<Cat> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CAT_H_
