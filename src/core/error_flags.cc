#include "core/error_flags.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "core/errors.h"
#include "infini/ops/device_errors.h"

namespace infini::ops {
namespace {

struct WatchList {
  /// Never destroyed, like the registry.
  static WatchList& Get() {
    static auto* const list = new WatchList;
    return *list;
  }

  std::mutex mutex;
  std::vector<std::pair<Device, FlagReader>> flags;
};

template <class IsChosen>
void CheckFlagsWhere(const IsChosen& is_chosen) {
  WatchList& list = WatchList::Get();
  const std::scoped_lock lock(list.mutex);
  for (const auto& [device, reader] : list.flags) {
    if (!is_chosen(device)) continue;
    const std::string cause = reader(device);
    if (!cause.empty()) RefuseValue("an earlier call on ", device, " met ", cause);
  }
}

}  // namespace

void WatchErrorFlags(const Device& device, FlagReader reader) {
  WatchList& list = WatchList::Get();
  const std::scoped_lock lock(list.mutex);
  if (std::ranges::count(list.flags, std::pair(device, reader)) == 0) {
    list.flags.emplace_back(device, reader);
  }
}

void CheckErrorFlags(const Device& device) {
  CheckFlagsWhere([&](const Device& watched) { return watched == device; });
}

void CheckDeviceErrors() {
  CheckFlagsWhere([](const Device& /*watched*/) { return true; });
}

}  // namespace infini::ops
