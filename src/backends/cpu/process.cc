#include "backends/cpu/process.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string_view>
#include <vector>

namespace infini::ops::cpu {
namespace {

/// Reads the files of cgroup v2 or v1. Without a limit they say "max" or -1.
std::optional<int> QuotaOf(const std::string& group) {
  double quota = 0;
  double period = 0;
  std::ifstream(group + "/cpu.max") >> quota >> period;
  std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
  std::ifstream(group + "/cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

bool ForkedWithoutExec() {
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status);
  // The kernel's flags are the seventh field after the command's name, which may hold spaces.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < 6; ++field) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  constexpr unsigned kForkNoExec = 0x40;
  return (flags & kForkNoExec) != 0;
}

/// As libgomp reads it: a number of KiB, or of the unit that follows. 0 if it is not set.
std::size_t OpenMpStackBytes() {
  const char* text = std::getenv("OMP_STACKSIZE");
  if (!text) text = std::getenv("GOMP_STACKSIZE");
  if (!text) return 0;
  std::size_t size = 0;
  char unit = 'k';
  std::istringstream(text) >> size >> unit;
  const std::size_t power = std::string_view("bkmg").find(static_cast<char>(std::tolower(unit)));
  return power == std::string_view::npos ? 0 : size << (10 * power);
}

/// Starts up to `count` threads that all live at once, and ends them.
int CountStartedThreads(int count, const pthread_attr_t& attributes) {
  const auto wait = [](void* gate) -> void* {
    const std::lock_guard passed(*static_cast<std::mutex*>(gate));
    return nullptr;
  };
  std::vector<pthread_t> threads(count);
  std::mutex gate;
  int started = 0;
  gate.lock();
  while (started < count && pthread_create(&threads[started], &attributes, wait, &gate) == 0) {
    ++started;
  }
  gate.unlock();
  for (int i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
  return started;
}

}  // namespace

std::optional<int> CgroupCpuQuota(const std::string& root, const std::string& membership) {
  std::optional<int> tightest;
  std::ifstream groups(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const std::string mount = (root + '/').append(controllers);
    // A limit on any ancestor binds too.
    for (path += '/'; path.find('/') != std::string::npos;) {
      path.resize(path.rfind('/'));
      if (const auto quota = QuotaOf(mount + path)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
    }
  }
  return tightest;
}

bool InheritedOpenMpThroughFork() noexcept {
  Dl_info symbol;
  link_map* library = nullptr;
  dladdr1(reinterpret_cast<void*>(&InheritedOpenMpThroughFork), &symbol,
          reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  for (; library; library = library->l_prev) {
    if (std::string_view(library->l_name).find("libgomp") != std::string_view::npos) {
      return ForkedWithoutExec();
    }
  }
  return false;
}

int RoomForOpenMpThreads(int count) {
  // For what libgomp and the new threads allocate, which they can't do without either.
  constexpr std::size_t kMarginBytes = std::size_t{2} << 20U;
  void* margin = mmap(nullptr, kMarginBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (margin == MAP_FAILED) return 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  // A size that is too small, as 0 is, leaves the default.
  pthread_attr_setstacksize(&attributes, OpenMpStackBytes());
  const int started = CountStartedThreads(count, attributes);
  pthread_attr_destroy(&attributes);
  munmap(margin, kMarginBytes);
  return started;
}

}  // namespace infini::ops::cpu
