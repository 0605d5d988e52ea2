#include "core/dispatch.h"
#include "ops/logits/shared.h"

namespace infini::ops {
namespace {

constexpr SettingRule kMinPRule{"min_p", IsMinP<double>, "0 to 1"};
constexpr SettingRule kTemperatureRule{"temperature", IsTemperature<double>, "0 or more"};

}  // namespace

MinPProblem Check(const Arguments<ApplyMinP>& args) {
  RequireLogits(args.logits);
  MinPProblem problem{args.logits};
  kMinPRule.Set(problem.min_p, args.min_p, args.logits);
  kTemperatureRule.Set(problem.temperature, args.temperature, args.logits);
  return problem;
}

void CheckValues(const MinPProblem& problem) {
  for (std::int64_t row = 0; row < Extent(problem.logits, 0); ++row) {
    kMinPRule.CheckValue(problem.min_p, row);
    kTemperatureRule.CheckValue(problem.temperature, row);
  }
}

template struct detail::Dispatcher<ApplyMinP>;

}  // namespace infini::ops
