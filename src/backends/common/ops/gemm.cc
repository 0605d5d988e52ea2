#include "backends/common/gemm.h"

#include <new>

#include "core/layout.h"
#include "infini/ops/error.h"
#include "ops/packing.h"

namespace infini::ops::accelerator {
namespace {

std::shared_ptr<void> AllocateShared(std::size_t bytes, int device) {
  const auto release = [device](void* memory) {
    try {
      const DeviceScope scope(device);
      SynchronizeDevice();  // A product that reads it may still be queued.
      Free(memory);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): at exit, the runtime may be gone.
    }
  };
  return {Allocate(bytes), release};
}

}  // namespace

void ActivateInSecondStep(Activation activation, const Tensor& product, Workspace& workspace) {
  if (activation == Activation::kNone) return;
  Tensor merged = product;
  MergeDimensions({&merged});
  Activate(activation, merged, merged, workspace);
}

detail::Pack CopyWeight(const PackProblem& problem) {
  const Tensor& b = std::get<FloatSource>(problem.source).b;
  detail::Pack pack;
  if (__builtin_mul_overflow(b.numel(), b.element_size(), &pack.bytes)) throw std::bad_alloc();
  // By columns, as Linear's weight is: matrix units read fastest along the sum.
  pack.view = {nullptr, b.shape(), b.dtype(), b.device(), {1, Extent(b, 0)}};
  if (pack.bytes == 0) return pack;

  Workspace workspace(b.device(), Handle{});
  pack.memory = AllocateShared(pack.bytes, b.device().index());
  pack.view.data() = pack.memory.get();
  // Packing has no stream: any stream may have written the matrix, and any may read the pack.
  SynchronizeDevice();
  Copy(b, pack.view, workspace);
  SynchronizeDevice();
  return pack;
}

}  // namespace infini::ops::accelerator
