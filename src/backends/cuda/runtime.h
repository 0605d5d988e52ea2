#ifndef INFINI_OPS_BACKENDS_CUDA_RUNTIME_H_
#define INFINI_OPS_BACKENDS_CUDA_RUNTIME_H_

// The vendor's runtime, whichever it is. Its header, one of vendors/, holds all that differs.

#include INFINI_OPS_VENDOR_HEADER

#define INFINI_OPS_QUOTE_TOKENS(tokens) #tokens
#define INFINI_OPS_QUOTE(macro) INFINI_OPS_QUOTE_TOKENS(macro)

/// Calls the runtime's function, named without the vendor's prefix, and throws if it fails.
#define INFINI_OPS_CALL_RUNTIME(function, ...)                                 \
  ::infini::ops::cuda::CheckRuntime(INFINI_OPS_RUNTIME(function)(__VA_ARGS__), \
                                    INFINI_OPS_QUOTE(INFINI_OPS_RUNTIME(function)))

namespace infini::ops::cuda {

using Stream = INFINI_OPS_RUNTIME(Stream_t);

void CheckRuntime(INFINI_OPS_RUNTIME(Error_t) status, const char* call);

/// While it lives, this thread may allocate and make handles even though a graph is being captured.
/// Frameworks capture on a stream of their own, which no earlier call has seen.
class SetUpDuringCapture {
 public:
  SetUpDuringCapture();
  ~SetUpDuringCapture();
  SetUpDuringCapture(const SetUpDuringCapture&) = delete;
  SetUpDuringCapture& operator=(const SetUpDuringCapture&) = delete;

 private:
  INFINI_OPS_RUNTIME(StreamCaptureMode) other_mode_ = INFINI_OPS_RUNTIME(StreamCaptureModeRelaxed);
  bool is_relaxed_ = false;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_RUNTIME_H_
