#include "ascend/executor.h"

#include <algorithm>
#include <numeric>

#include "ascend/runtime.h"
#include "common/memory.h"
#include "common/streams.h"
#include "common/workspace.h"

using standin::Require;
using standin::View;

View aclOpExecutor::Input(const char* name, const aclTensor* tensor, int least_rank,
                          int most_rank) {
  const View& view = Use(name, tensor);
  Require(view.rank() >= least_rank && view.rank() <= most_rank, name, " has ", view.rank(),
          " dimensions");
  tensors.emplace_back(name, view);
  // CANN packs a strided tensor in the workspace, repeats and all.
  if (!view.IsContiguous()) {
    const double count = std::reduce(view.shape.begin(), view.shape.end(), 1.0, std::multiplies{});
    const auto capped = static_cast<std::uint64_t>(std::min(count, 0x1p56));  // Sums can't wrap.
    workspace_size += 513 + capped * standin::SizeOf(view.dtype);
  }
  return view;
}

View aclOpExecutor::Output(const char* name, const aclTensor* tensor, int least_rank,
                           int most_rank) {
  View view = Input(name, tensor, least_rank, most_rank);
  for (int axis = 0; axis < view.rank(); ++axis) {
    Require(view.shape[axis] == 1 || view.strides[axis] != 0, name, " overlaps itself");
  }
  return view;
}

namespace standin {
namespace {

void RequireMemory(const aclOpExecutor& executor) {
  for (const auto& [name, view] : executor.tensors) {
    RequireDeviceMemory(name, view.storage, view.storage_size * SizeOf(view.dtype));
  }
}

}  // namespace

aclnnStatus FirstPhase(const std::string& call, std::uint64_t* workspace_size,
                       aclOpExecutor** executor, const std::function<Work(aclOpExecutor&)>& plan) {
  return AclCall(call, [&] {
    RequireContext();
    aclOpExecutor planned{call, CurrentDevice()};
    planned.work = plan(planned);
    planned.workspace_size = WorkspaceToAskFor(planned.workspace_size);
    *workspace_size = planned.workspace_size;
    *executor = Create(std::move(planned));
  });
}

aclnnStatus SecondPhase(const std::string& call, void* workspace, std::uint64_t workspace_size,
                        aclOpExecutor* executor, aclrtStream stream) {
  // The executor is used up whether or not the call succeeds.
  aclOpExecutor taken;
  const Outcome taking = Attempt(call, [&] {
    taken = std::move(Live(executor));
    Destroy(executor);
  });
  if (taking != Outcome::kSuccess) return kInvalidParameter;

  return AclCall(call, [&] {
    RequireContext();
    Require(taken.first_phase == call + "GetWorkspaceSize", "the executor is from ",
            taken.first_phase);
    Require(taken.device == CurrentDevice(), "the executor is from device ", taken.device);
    Require(std::ranges::none_of(taken.descriptors, &std::weak_ptr<const void>::expired),
            "an argument was destroyed before the launch");
    Require(workspace_size >= taken.workspace_size, "the workspace is too small");
    Require(reinterpret_cast<std::uintptr_t>(workspace) % 32 == 0, "the workspace is not aligned");
    RequireMemory(taken);
    EnqueueWithWorkspace(stream, workspace, taken.workspace_size, [taken] {
      RequireMemory(taken);
      taken.work();
    });
  });
}

extern "C" aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return AclCall(__func__, [&] { Destroy(executor); });
}

}  // namespace standin
