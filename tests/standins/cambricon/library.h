// What all of CNNL's operations share: statuses, the handle, attributes and workspace.

#ifndef INFINI_OPS_TESTS_STANDINS_CAMBRICON_LIBRARY_H_
#define INFINI_OPS_TESTS_STANDINS_CAMBRICON_LIBRARY_H_

#include <cnnl.h>

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>

#include "common/call.h"
#include "common/objects.h"

namespace standin {

cnnlStatus_t LibraryCall(const std::string& name, const std::function<void()>& body);

// Requires a live handle of the current device, and returns the queue that it was set to.
cnrtQueue_t QueueOf(cnnlHandle_t handle);

template <typename Value>
Value ReadAttribute(const void* value, std::size_t bytes) {
  Require(bytes == sizeof(Value), "the attribute has ", sizeof(Value), " bytes, not ", bytes);
  return *static_cast<const Value*>(value);
}

void RequireWorkspaceOf(std::size_t reported_bytes, std::size_t given_bytes);

}  // namespace standin

// Defines `cnnlCreateKind` and `cnnlDestroyKind`.
#define STANDIN_CNNL_OBJECT(Kind)                                                        \
  cnnlStatus_t cnnlCreate##Kind(cnnl##Kind##_t* object) {                                \
    using Object = std::remove_pointer_t<cnnl##Kind##_t>;                                \
    return standin::LibraryCall(__func__, [&] { *object = standin::Create<Object>(); }); \
  }                                                                                      \
  cnnlStatus_t cnnlDestroy##Kind(cnnl##Kind##_t object) {                                \
    return standin::LibraryCall(__func__, [&] { standin::Destroy(object); });            \
  }

#endif  // INFINI_OPS_TESTS_STANDINS_CAMBRICON_LIBRARY_H_
