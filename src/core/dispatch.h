#ifndef INFINI_OPS_CORE_DISPATCH_H_
#define INFINI_OPS_CORE_DISPATCH_H_

// The way of a call. Each operator's source file instantiates `Dispatcher` after its `Check`.

#include <vector>

#include "core/checks.h"
#include "core/error_flags.h"
#include "core/errors.h"
#include "core/registry.h"
#include "core/trace.h"
#include "infini/ops/operator.h"

namespace infini::ops::detail {

template <class Op>
const Provider& ProviderFor(const Device& device, const Config& config,
                            const ProblemOf<Op>& problem) {
  static const auto candidates = Registry::Get().ProvidersOf(Arguments<Op>::kName);
  return SelectProvider(candidates, device.type(), config, &problem);
}

template <class Op>
void Dispatcher<Op>::Run(const Handle& handle, const Config& config, const Arguments<Op>& args) {
  Concerning(Arguments<Op>::kName, [&] {
    const Device device = CheckGeometry(args);
    const auto problem = Check(args);
    CheckMemory(args);
    const Provider& provider = ProviderFor<Op>(device, config, problem);
    if (device.type() != Device::Type::kCpu) CheckErrorFlags(device);
    TraceCall(provider);
    if (!problem.empty()) provider.run(&problem, handle);
  });
}

template <class Op>
void Dispatcher<Op>::Validate(const Config& config, const Arguments<Op>& args) {
  Concerning(Arguments<Op>::kName, [&] {
    const Device device = CheckGeometry(args);
    ProviderFor<Op>(device, config, Check(args));
  });
}

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_CORE_DISPATCH_H_
