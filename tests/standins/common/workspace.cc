#include "common/workspace.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/call.h"
#include "common/immortal.h"
#include "common/memory.h"

namespace standin {
namespace {

// The streams on which unfinished work uses each workspace.
struct WorkspaceUsers : std::multimap<void*, Stream> {};

// Streams never run at once here, so a race for a workspace is caught when it is set up.
void Reserve(Stream stream, void* workspace) {
  auto& users = Immortal<WorkspaceUsers>();
  const auto user = users.find(workspace);
  Require(user == users.end() || user->second == Resolve(stream),
          "the workspace is still in use on another stream");
  const auto entry = users.emplace(workspace, Resolve(stream));
  Enqueue(stream, [&users, entry] { users.erase(entry); });
}

// Its ends are enough to spoil a neighbour, without filling megabytes per call.
void Spoil(void* workspace, std::size_t bytes) {
  RequireDeviceMemory("the workspace", workspace, bytes);
  const std::size_t end_bytes = std::min<std::size_t>(bytes, 32768);
  Poison(workspace, end_bytes);
  Poison(static_cast<std::byte*>(workspace) + bytes - end_bytes, end_bytes);
}

}  // namespace

std::size_t WorkspaceToAskFor(std::size_t usual_bytes) {
  return SwitchIsOn("STANDIN_LARGE_WORKSPACES") ? (std::size_t{3} << 20U) + 1 : usual_bytes;
}

void EnqueueWithWorkspace(Stream stream, void* workspace, std::size_t bytes,
                          std::function<void()> work) {
  if (bytes == 0) return Enqueue(stream, std::move(work));
  RequireDeviceMemory("the workspace", workspace, bytes);
  if (!IsCapturing(stream)) Reserve(stream, workspace);
  Enqueue(stream, [=] {
    // On both sides, to spoil any input or output that shares it.
    Spoil(workspace, bytes);
    work();
    Spoil(workspace, bytes);
  });
}

}  // namespace standin
