#ifndef INFINI_OPS_BACKENDS_CPU_PROCESS_H_
#define INFINI_OPS_BACKENDS_CPU_PROCESS_H_

// What Linux tells about this process that decides how many threads it should run.

#include <optional>
#include <string>

namespace infini::ops::cpu {

/// The tightest CPU quota on the cgroups that `membership` lists under `root`, in whole CPUs.
std::optional<int> CgroupCpuQuota(const std::string& root = "/sys/fs/cgroup",
                                  const std::string& membership = "/proc/self/cgroup");

/// Whether this is a child of fork(), in which libgomp was loaded before this library was.
bool InheritedOpenMpThroughFork() noexcept;

/// How many of `count` more threads OpenMP could start now, under the limits on address space and
/// on tasks. It finds out by starting as many of its own.
int RoomForOpenMpThreads(int count);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_PROCESS_H_
