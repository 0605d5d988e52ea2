#include "ops/log_softmax.h"

#include "core/dispatch.h"
#include "ops/softmax.h"

namespace infini::ops {

LogSoftmaxProblem Check(const Arguments<LogSoftmax>& args) {
  const SoftmaxProblem rows = Check(Arguments<Softmax>{args.input, args.dim, args.dtype, args.out});
  return {rows.input, rows.out};
}

template struct detail::Dispatcher<LogSoftmax>;

}  // namespace infini::ops
