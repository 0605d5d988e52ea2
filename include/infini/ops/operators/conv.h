#ifndef INFINI_OPS_OPERATORS_CONV_H_
#define INFINI_OPS_OPERATORS_CONV_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "infini/ops/operator.h"
#include "infini/ops/padding.h"

namespace infini::ops {

/// What the three share.
struct ConvArguments {
  Tensor input;
  Tensor weight;
  std::optional<Tensor> bias;
  std::vector<std::int64_t> stride;
  Padding padding;
  std::vector<std::int64_t> dilation;
  std::int64_t groups = 1;
  Tensor out;

  static constexpr const char* kDoc = R"(Computes PyTorch's convolution, with zeros for padding.

input is [B, C, ...], weight is [O, C / groups, ...], bias is [O] and out is [B, O, ...], all of one
floating-point dtype. stride, padding and dilation have a value for each spatial axis. padding may
also be "valid", for none, or "same", which keeps the input's size and needs strides of 1.)";

  static constexpr std::tuple kFields{
      Input("input", &ConvArguments::input),
      Input("weight", &ConvArguments::weight),
      Input("bias", &ConvArguments::bias),
      Attribute("stride", &ConvArguments::stride),
      Attribute("padding", &ConvArguments::padding),
      Attribute("dilation", &ConvArguments::dilation),
      Attribute("groups", &ConvArguments::groups),
      Output("out", &ConvArguments::out),
  };

  using Signatures =
      TypeList<Signature<&ConvArguments::input, &ConvArguments::weight, &ConvArguments::bias,
                         &ConvArguments::stride, &ConvArguments::padding, &ConvArguments::dilation,
                         &ConvArguments::groups, &ConvArguments::out>>;
};

class INFINI_OPS_API Conv1d;

template <>
struct Arguments<Conv1d> : ConvArguments {
  static constexpr const char* kName = "conv1d";
};

class Conv1d : public Operator<Conv1d> {};

class INFINI_OPS_API Conv2d;

template <>
struct Arguments<Conv2d> : ConvArguments {
  static constexpr const char* kName = "conv2d";
};

class Conv2d : public Operator<Conv2d> {};

class INFINI_OPS_API Conv3d;

template <>
struct Arguments<Conv3d> : ConvArguments {
  static constexpr const char* kName = "conv3d";
};

class Conv3d : public Operator<Conv3d> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_CONV_H_
