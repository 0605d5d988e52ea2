#include "cuda/executor/access_checks.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "common/call.h"
#include "common/memory.h"
#include "cuda/executor/executor.h"

namespace standin {
namespace {

struct Range {
  std::uintptr_t begin;
  std::uintptr_t end;
};

std::uintptr_t Address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// The ranges that the running kernel was last allowed, so that most checks are quick.
std::array<Range, 16> allowed;
std::size_t misses = 0;

[[gnu::tls_model("initial-exec")]] thread_local bool checking = false;

Range RangeThatAllows(const char* access, void* data, std::size_t bytes) {
  dl_find_object image;
  if (_dl_find_object(data, &image) == 0) {
    return {Address(image.dlfo_map_start), Address(image.dlfo_map_end)};
  }
  const Allocation& allocation = RequireDeviceMemory(access, data, bytes);
  return {Address(allocation.data), Address(allocation.data + allocation.bytes)};
}

[[gnu::noinline]] void AllowOrTrap(const char* access, void* data, std::size_t bytes) {
  checking = false;
  std::string fault;
  try {
    // The first is the stacks, which stay.
    allowed[1 + misses++ % (allowed.size() - 1)] = RangeThatAllows(access, data, bytes);
  } catch (const Violation& violation) {
    fault = violation.what();
  }
  if (!fault.empty()) Trap(fault);
  checking = true;
}

void Check(const char* access, void* data, std::size_t bytes) {
  if (!checking) return;
  for (const Range& range : allowed) {
    if (Address(data) >= range.begin && Address(data) + bytes <= range.end) return;
  }
  AllowOrTrap(access, data, bytes);
}

}  // namespace

void ResetAccessChecks(const void* stacks, std::size_t bytes) {
  allowed = {Range{Address(stacks), Address(stacks) + bytes}};
  misses = 0;
}

void SetAccessChecks(bool on) { checking = on; }

// NOLINTBEGIN(bugprone-reserved-identifier): the names that GCC's instrumentation calls.
extern "C" {

#define DEFINE_CHECKS(access)                                                     \
  void __asan_##access##1_noabort(void* data) { Check("a " #access, data, 1); }   \
  void __asan_##access##2_noabort(void* data) { Check("a " #access, data, 2); }   \
  void __asan_##access##4_noabort(void* data) { Check("a " #access, data, 4); }   \
  void __asan_##access##8_noabort(void* data) { Check("a " #access, data, 8); }   \
  void __asan_##access##16_noabort(void* data) { Check("a " #access, data, 16); } \
  void __asan_##access##N_noabort(void* data, std::size_t bytes) {                \
    Check("a " #access, data, bytes);                                             \
  }

DEFINE_CHECKS(load)
DEFINE_CHECKS(store)

// These keep up the sanitizer's marks on stacks and globals, of which there are none here.
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char* /*file*/) {}
void __asan_after_dynamic_init() {}

void __ubsan_handle_type_mismatch_v1_abort(void* /*source_location*/, void* /*data*/) {
  if (std::exchange(checking, false)) Trap("an access is not aligned to its type");
  std::abort();  // It was on the host.
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace standin
