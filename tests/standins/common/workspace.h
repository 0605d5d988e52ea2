// The scratch memory that a vendor's library asks its caller for.

#ifndef INFINI_OPS_TESTS_STANDINS_COMMON_WORKSPACE_H_
#define INFINI_OPS_TESTS_STANDINS_COMMON_WORKSPACE_H_

#include <cstddef>
#include <functional>

#include "common/streams.h"

namespace standin {

// What a library asks for. Only whole allocations have bounds, and a caller may cut many workspaces
// from one, so `STANDIN_LARGE_WORKSPACES` asks for more than it has to spare.
std::size_t WorkspaceToAskFor(std::size_t usual_bytes);

// Enqueues `work`, which spoils the workspace. No other stream may use that until it has run.
void EnqueueWithWorkspace(Stream stream, void* workspace, std::size_t bytes,
                          std::function<void()> work);

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_COMMON_WORKSPACE_H_
