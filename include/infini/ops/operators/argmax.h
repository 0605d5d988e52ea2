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
  static constexpr const char* kDoc = R"(Finds the index of the largest element along dim.

With dim None, it is the index into the flattened input. The first of equals wins, and NaN counts
as the largest. out is int64, and has the shape of input without the dimensions searched, or with
1 for them if keepdim is set.)";

  static constexpr std::tuple kFields{
      Input("input", &Arguments::input),
      Attribute("dim", &Arguments::dim),
      Attribute("keepdim", &Arguments::keepdim),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::input, &Arguments::out>,
               Signature<&Arguments::input, &Arguments::dim, &Arguments::keepdim, &Arguments::out>>;
};

class Argmax : public Operator<Argmax> {
 public:
  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& input, std::optional<std::int64_t> dim, bool keepdim) {
    const Tensor::Shape shape = ShapeOfResult(input.shape(), dim, keepdim);
    return detail::Empty<Owner>(shape, DataType::kInt64, input.device());
  }

  static Tensor::Shape ShapeOfResult(const Tensor::Shape& input, std::optional<std::int64_t> dim,
                                     bool keepdim) {
    const auto rank = static_cast<std::int64_t>(input.size());
    Tensor::Shape shape;
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      const bool searched = !dim || *dim == axis || *dim == axis - rank;
      if (!searched || keepdim) shape.push_back(searched ? 1 : input[axis]);
    }
    return shape;
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_ARGMAX_H_
