#include "ops/convolution.h"

#include <algorithm>

#include "core/dispatch.h"

namespace infini::ops {

ConvolutionProblem Check(const Arguments<Convolution>& args) {
  if (args.transposed) RefuseValue("transposed is true; there is no transposed convolution");
  if (std::ranges::any_of(args.output_padding, [](std::int64_t size) { return size != 0; })) {
    RefuseValue("output_padding is [", Join(args.output_padding), "]; expected zeros");
  }
  return CheckConvolution({args.input, args.weight, args.bias, args.stride, args.padding,
                           args.dilation, args.groups, args.out});
}

template struct detail::Dispatcher<Convolution>;

}  // namespace infini::ops
