#include "backends/common/gemm.h"

#include <new>

#include "core/errors.h"
#include "core/layout.h"
#include "infini/ops/error.h"
#include "ops/packing.h"

namespace infini::ops::accelerator {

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

void ActivateInSecondStep(Activation activation, const Tensor& product, Workspace& workspace) {
  if (activation == Activation::kNone) return;
  Tensor merged = product;
  MergeDimensions({&merged});
  Activate(activation, merged, merged, workspace);
}

detail::Pack CopyWeight(const std::vector<PackProblem>& stack) {
  const PackProblem& first = stack.front();
  if (!first.format.empty()) {
    Fail(Error::Kind::kUnsupported, "the format is ", first.format, ", but ", first.device.type(),
         " has no quantised weights");
  }
  const Tensor& b = std::get<FloatSource>(first.source).b;
  detail::Pack pack;
  if (__builtin_mul_overflow(b.numel(), stack.size() * b.element_size(), &pack.bytes)) {
    throw std::bad_alloc();
  }
  // By columns, as Linear's weight is: matrix units read fastest along the sum.
  pack.view = {nullptr,
               {stack.size(), b.size(0), b.size(1)},
               b.dtype(),
               b.device(),
               {static_cast<Tensor::Stride>(b.numel()), 1, Extent(b, 0)}};
  if (pack.bytes == 0) return pack;

  Workspace workspace(b.device(), Handle{});
  pack.memory = AllocateShared(pack.bytes, b.device().index());
  pack.view.data() = pack.memory.get();
  // Packing has no stream: any stream may have written the matrix, and any may read the pack.
  SynchronizeDevice();
  for (std::int64_t index = 0; index < std::ssize(stack); ++index) {
    Copy(std::get<FloatSource>(stack[index].source).b, pack.view[index], workspace);
  }
  SynchronizeDevice();
  return pack;
}

}  // namespace infini::ops::accelerator
