// The BLAS calls that all five vendors have.

#include "cuda/blas.h"

#include "common/capture.h"
#include "common/objects.h"
#include VENDOR_RULES_HEADER

namespace standin {
namespace {

void ApplyVendorRules(const BlasHandle& handle, Gemm& gemm) {
  const Rules rules = VendorRules();
  Require(!rules.missing_gemms.contains({gemm.a.type, gemm.d.type, gemm.arithmetic}),
          "this vendor lacks the compute type for these data types");
  if (!rules.blas_edge_cases_are_documented) {
    Require(gemm.a.columns != 0, "k = 0 is not known to work");
    Require(gemm.batches <= 1 || (gemm.a.batch_stride != 0 && gemm.b.batch_stride != 0),
            "a batch stride of 0 is not known to work");
    gemm.reads_c = true;
  }
  if (rules.blas_takes_workspace && IsCapturing(handle.stream)) {
    Require(handle.workspace.bytes > 0, "with no workspace it may allocate during the capture");
  }
  gemm.workspace = handle.workspace;
  // Seen on NVIDIA's Hopper, and not ruled out elsewhere.
  gemm.rounds_product_first = gemm.beta == 1;
  gemm.reduces_in_result_type =
      rules.blas_reduces_in_result_type && handle.allows_reduced_precision;
  if (handle.allows_tf32 && gemm.a.type == FloatType::kFloat32) gemm.arithmetic = Arithmetic::kTf32;
}

}  // namespace

Status BlasCall(std::string name, const std::function<void()>& body) {
  // NVIDIA's header renames some calls; a test knows them by the name that is written.
  if (name.ends_with("_v2")) name.resize(name.size() - 3);
  const Outcome outcome = Call(name, body);
  if (outcome == Outcome::kSuccess) return BLAS_ENUM(STATUS_SUCCESS);
  return outcome == Outcome::kFailed ? BLAS_ENUM(STATUS_INTERNAL_ERROR)
                                     : BLAS_ENUM(STATUS_INVALID_VALUE);
}

BlasHandle& HandleOf(BLAS(Handle_t) handle) {
  BlasHandle& live = Live(reinterpret_cast<BlasHandle*>(handle));
  RequireHandleOnCurrentDevice(live.device);
  return live;
}

void RequireHandleOnCurrentDevice(int device) {
  Require(device == CurrentDevice(), "the handle is for device ", device,
          ", but the current device is ", CurrentDevice());
}

FloatType FloatTypeOf(DataType type) {
  if (type == DATA_ENUM(R_16F)) return FloatType::kFloat16;
  if (type == DATA_ENUM(R_16BF)) return FloatType::kBFloat16;
  if (type == DATA_ENUM(R_32F)) return FloatType::kFloat32;
  Require(type == VendorRules().float64, "data type ", type, " is not supported");
  return FloatType::kFloat64;
}

Arithmetic ArithmeticOf(ComputeType type) {
  const Rules rules = VendorRules();
  Require(rules.compute_types.contains(type), "compute type ", type, " is not supported");
  return rules.compute_types.at(type);
}

bool Transposes(BLAS(Operation_t) operation) {
  Require(operation == BLAS_ENUM(OP_N) || operation == BLAS_ENUM(OP_T), "operation ", operation,
          " is not supported");
  return operation == BLAS_ENUM(OP_T);
}

extern "C" {

Status BLAS(Create)(BLAS(Handle_t) * handle) {
  return BlasCall(__func__, [&] {
    RequireNoStrictCapture();
    *handle = reinterpret_cast<BLAS(Handle_t)>(Create<BlasHandle>());
  });
}

Status BLAS(Destroy)(BLAS(Handle_t) handle) {
  return BlasCall(__func__, [&] {
    SynchronizeDevice();
    Destroy(&HandleOf(handle));
  });
}

Status BLAS(SetStream)(BLAS(Handle_t) handle, RUNTIME(Stream_t) stream) {
  return BlasCall(__func__, [&] {
    RequireStream(stream);
    HandleOf(handle).stream = stream;
    HandleOf(handle).workspace = {};
  });
}

Status BLAS(GemmStridedBatchedEx)(BLAS(Handle_t) handle, BLAS(Operation_t) trans_a,
                                  BLAS(Operation_t) trans_b, int m, int n, int k, const void* alpha,
                                  const void* a, DataType a_type, int lda, long long stride_a,
                                  const void* b, DataType b_type, int ldb, long long stride_b,
                                  const void* beta, void* c, DataType c_type, int ldc,
                                  long long stride_c, int batches, ComputeType compute_type,
                                  BLAS(GemmAlgo_t) algorithm) {
  return BlasCall(__func__, [&] {
    Require(algorithm == kGemmAlgorithm, "algorithm ", algorithm, " is not supported");
    const Matrices result{c, FloatTypeOf(c_type), m, n, ldc, stride_c, false};
    Gemm gemm{
        .a = {a, FloatTypeOf(a_type), m, k, lda, stride_a, Transposes(trans_a)},
        .b = {b, FloatTypeOf(b_type), k, n, ldb, stride_b, Transposes(trans_b)},
        .c = result,
        .d = result,
        .batches = batches,
        .arithmetic = ArithmeticOf(compute_type),
    };
    if (compute_type == VendorRules().is_tf32_for_float32 && gemm.a.type == FloatType::kFloat32) {
      gemm.arithmetic = Arithmetic::kTf32;
    }
    ReadScalars(alpha, beta, gemm);
    ApplyVendorRules(HandleOf(handle), gemm);
    EnqueueGemm(HandleOf(handle).stream, gemm);
  });
}

}  // extern "C"
}  // namespace standin
