#ifndef INFINI_OPS_BACKENDS_QUANTISED_HOST_H_
#define INFINI_OPS_BACKENDS_QUANTISED_HOST_H_

// What repacking needs of the host. The CPU back end defines it, or else without_cpu.cc.

#include <cstdint>
#include <functional>
#include <memory>

namespace infini::ops {

/// Aligned to a cache line.
std::shared_ptr<void> AllocateForRepacking(std::int64_t bytes);

/// Calls `write(begin, end)` for shares of the panels, on as many threads as their bytes pay for.
void SharePanels(std::int64_t panels, std::int64_t bytes,
                 const std::function<void(std::int64_t, std::int64_t)>& write);

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_HOST_H_
