#include "ops/maths.h"

#include <utility>

#include "core/dispatch.h"
#include "core/layout.h"

namespace infini::ops {

MathsProblem Check(const MathsArguments& args) {
#define INFINI_OPS_ROW(Class, name, on_integers, value) {name, OnIntegers::on_integers},
  static constexpr std::pair<const char*, OnIntegers> kRows[] = {
      INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW)};
#undef INFINI_OPS_ROW
  const auto [name, on_integers] = kRows[static_cast<int>(args.function)];
  (on_integers == OnIntegers::kRefused ? RequireFloat : RequireNumber)({"input", args.input});
  RequireLike({"out", args.out}, {"input", args.input});

  MathsProblem problem{args.input, args.out, args.function, name, on_integers};
  MergeDimensions({&problem.out, &problem.input});
  return problem;
}

#define INFINI_OPS_ROW(Class, ...) template struct detail::Dispatcher<Class>;
INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW)
#undef INFINI_OPS_ROW

}  // namespace infini::ops
