#include "ops/maths.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <string>

#include "backends/aten/launch.h"
#include "backends/aten/numbers.h"
#include "backends/aten/views.h"

namespace infini::ops::aten {
namespace {

at::Tensor CallByName(const char* name, const at::Tensor& x) {
  return c10::Dispatcher::singleton()
      .findSchemaOrThrow((std::string("aten::") + name).c_str(), "")
      .typed<at::Tensor(const at::Tensor&)>()
      .call(x);
}

at::Tensor OfIntegers(const MathsProblem& problem, const at::Tensor& x) {
  // Unsigned integers have been read as signed ones.
  const bool is_unsigned = IsUnsigned(problem.input.dtype());
  if (is_unsigned && problem.on_integers == OnIntegers::kAbs) return x;
  if (is_unsigned && problem.on_integers == OnIntegers::kSign) return x.ne(0);
  return CallByName(problem.name, x);
}

}  // namespace

template <>
void Run(const MathsProblem& problem, const Launch& launch) {
  RunOn(problem.out.device(), launch, [&] {
    const at::Tensor x = Read(problem.input);
    Write(problem.out,
          x.is_floating_point() ? CallByName(problem.name, Widened(x)) : OfIntegers(problem, x));
  });
}

}  // namespace infini::ops::aten
