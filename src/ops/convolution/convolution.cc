#include "ops/convolution.h"

#include <cstdint>
#include <vector>

#include "core/dispatch.h"

namespace infini::ops {

ConvolutionProblem Check(const Arguments<Convolution>& args) {
  if (args.transposed) RefuseValue("transposed is true; there is no transposed convolution");
  if (args.output_padding != std::vector<std::int64_t>(args.stride.size())) {
    RefuseValue("output_padding is [", Join(args.output_padding),
                "]; expected zeros, as many as stride has");
  }
  return CheckConvolution({args.input, args.weight, args.bias, args.stride, args.padding,
                           args.dilation, args.groups, args.out});
}

template struct detail::Dispatcher<Convolution>;

}  // namespace infini::ops
