#include "core/dispatch.h"
#include "ops/deprecated.h"

namespace infini::ops {

ConvolutionProblem Check(const Arguments<ConvInfinilm>& args) {
  return CheckConvolution({args.input, args.weight, args.bias, args.stride, args.padding,
                           args.dilation, args.groups, args.out});
}

template struct detail::Dispatcher<ConvInfinilm>;

}  // namespace infini::ops
