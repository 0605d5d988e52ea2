#ifndef INFINI_OPS_TESTS_STANDINS_ASCEND_RUNTIME_H_
#define INFINI_OPS_TESTS_STANDINS_ASCEND_RUNTIME_H_

#include <acl/acl.h>

#include <functional>
#include <string>

namespace standin {

inline constexpr aclError kInvalidParameter = 161002;
inline constexpr aclError kRuntimeError = 361001;

// `Call`, with CANN's statuses. A refusal leaves a message for `aclGetRecentErrMsg`.
aclError AclCall(const std::string& name, const std::function<void()>& body);

// A thread has no device until it calls `aclrtSetDevice`.
void RequireContext();

// The chip: an Atlas A2's, unless `STANDIN_ASCEND_SOC` names another.
const char* SocName();

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_ASCEND_RUNTIME_H_
