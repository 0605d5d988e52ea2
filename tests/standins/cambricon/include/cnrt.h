// The part of CNRT that the back end calls. Enumerators other than success have arbitrary values.

#ifndef INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNRT_H_
#define INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNRT_H_

#include <cstddef>
#include <cstdint>

enum cnrtRet_t { cnrtSuccess = 0, cnrtErrorArgsInvalid = 7001, cnrtErrorUnknown };
enum cnrtDeviceAttr_t { cnrtAttrClusterCount = 11, cnrtAttrMcorePerCluster };
enum cnrtFunctionType_t { cnrtFuncTypeBlock = 21, cnrtFuncTypeUnion1 };
enum cnrtQueueCaptureStatus { cnrtQueueCaptureStatusNone = 31, cnrtQueueCaptureStatusActive };
enum cnrtQueueCaptureMode {
  cnrtQueueCaptureModeGlobal,
  cnrtQueueCaptureModeThreadLocal,
  cnrtQueueCaptureModeRelaxed,
};

struct cnrtDim3_t {
  unsigned x, y, z;
};

using cnrtQueue_t = struct cnrtQueue*;
using cnrtTaskTopo_t = struct cnrtTaskTopo*;
using cnrtTaskTopoNode_t = struct cnrtTaskTopoNode*;
#define cnrtQueuePerThread ((cnrtQueue_t)1)

extern "C" {

cnrtRet_t cnrtGetDevice(int* device);
cnrtRet_t cnrtSetDevice(int device);
cnrtRet_t cnrtDeviceGetAttribute(int* value, cnrtDeviceAttr_t attribute, int device);
cnrtRet_t cnrtSyncDevice();

cnrtRet_t cnrtMalloc(void** data, std::size_t bytes);
cnrtRet_t cnrtFree(void* data);
cnrtRet_t cnrtMemsetAsync(void* data, int value, std::size_t bytes, cnrtQueue_t queue);

cnrtRet_t cnrtQueueGetCaptureInfo(cnrtQueue_t queue, cnrtQueueCaptureStatus* status,
                                  std::uint64_t* id, cnrtTaskTopo_t* graph,
                                  const cnrtTaskTopoNode_t** dependencies, std::size_t* count);
cnrtRet_t cnrtThreadExchangeQueueCaptureMode(cnrtQueueCaptureMode* mode);

cnrtRet_t cnrtGetLastError();
const char* cnrtGetErrorStr(cnrtRet_t error);

}  // extern "C"

#endif  // INFINI_OPS_TESTS_STANDINS_CAMBRICON_INCLUDE_CNRT_H_
