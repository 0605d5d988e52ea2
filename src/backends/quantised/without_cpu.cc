#include <new>

#include "backends/quantised/host.h"

namespace infini::ops {

std::shared_ptr<void> AllocateForRepacking(std::int64_t bytes) {
  static constexpr std::align_val_t kLine{64};
  return {operator new(bytes, kLine), [](void* memory) { operator delete(memory, kLine); }};
}

void SharePanels(std::int64_t panels, std::int64_t /*bytes*/,
                 const std::function<void(std::int64_t, std::int64_t)>& write) {
  write(0, panels);
}

}  // namespace infini::ops
