#include "cambricon/library.h"

#include <optional>

#include "common/streams.h"

struct cnnlContext {
  static constexpr const char* kKind = "CNNL handle";
  int device = standin::CurrentDevice();
  std::optional<cnrtQueue_t> queue;
};

namespace standin {
namespace {

cnnlContext& OnThisDevice(cnnlHandle_t handle) {
  Require(Live(handle).device == CurrentDevice(), "the handle is of device ", handle->device,
          ", but the current device is ", CurrentDevice());
  return *handle;
}

}  // namespace

cnnlStatus_t LibraryCall(const std::string& name, const std::function<void()>& body) {
  const Outcome outcome = Call(name, body);
  if (outcome == Outcome::kSuccess) return CNNL_STATUS_SUCCESS;
  return outcome == Outcome::kFailed ? CNNL_STATUS_EXECUTION_FAILED : CNNL_STATUS_BAD_PARAM;
}

cnrtQueue_t QueueOf(cnnlHandle_t handle) {
  const auto queue = OnThisDevice(handle).queue;
  if (!queue) Refuse("the handle has no queue");
  return *queue;
}

void RequireWorkspaceOf(std::size_t reported_bytes, std::size_t given_bytes) {
  Require(given_bytes >= reported_bytes, "the workspace has ", given_bytes, " bytes, but needs ",
          reported_bytes);
}

extern "C" {

const char* cnnlGetErrorString(cnnlStatus_t status) {
  if (status == CNNL_STATUS_SUCCESS) return "CNNL_STATUS_SUCCESS";
  if (status == CNNL_STATUS_BAD_PARAM) return "CNNL_STATUS_BAD_PARAM";
  if (status == CNNL_STATUS_NOT_SUPPORTED) return "CNNL_STATUS_NOT_SUPPORTED";
  return "CNNL_STATUS_EXECUTION_FAILED";
}

cnnlStatus_t cnnlCreate(cnnlHandle_t* handle) {
  return LibraryCall(__func__, [&] { *handle = Create<cnnlContext>(); });
}

cnnlStatus_t cnnlDestroy(cnnlHandle_t handle) {
  return LibraryCall(__func__, [&] { Destroy(handle); });
}

cnnlStatus_t cnnlSetQueue(cnnlHandle_t handle, cnrtQueue_t queue) {
  return LibraryCall(__func__, [&] {
    RequireStream(queue);
    OnThisDevice(handle).queue = queue;
  });
}

}  // extern "C"
}  // namespace standin
