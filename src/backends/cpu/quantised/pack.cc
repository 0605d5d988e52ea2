#include <algorithm>
#include <memory>
#include <utility>

#include "backends/cpu/packed_matrix.h"
#include "backends/cpu/quantised/product.h"
#include "backends/cpu/threads.h"
#include "backends/quantised/host.h"
#include "backends/quantised/repack.h"

namespace infini::ops::cpu {
namespace {

QuantisedKernel KernelFor(Isa isa, const QuantisedLayout& layout, Activations activations) {
  if (activations == Activations::kInt8) {
    return VisitIntegerIsa(isa, [&](auto on) { return Int8KernelOn<decltype(on)::value>(layout); });
  }
  return VisitBaseIsa(isa, [&](auto on) { return FloatKernelOn<decltype(on)::value>(layout); });
}

class QuantisedPack final : public PackedMatrix {
 public:
  QuantisedPack(Isa isa, QuantisedMatrix matrix, Activations activations)
      : isa_(isa),
        matrix_(std::move(matrix)),
        kernel_(KernelFor(isa, matrix_.layout, activations)),
        decode_(VisitBaseIsa(
            isa, [&](auto on) { return DecoderOn<decltype(on)::value>(matrix_.layout); })) {}

  void Multiply(const GemmProblem& problem) const override {
    RunOn(isa_, QuantisedProduct{problem, matrix_, kernel_});
  }

  void ReadColumns(std::int64_t first, const Tensor& out) const override {
    const std::int64_t width = matrix_.panel_columns();
    const std::int64_t last = first + Extent(out, 0);
    const std::int64_t first_panel = first / width;
    const std::int64_t panels = DivideRoundingUp(last, width) - first_panel;
    const int threads = ThreadsFor(static_cast<double>(out.numel()), grain::kScalarCasts, panels);
    ParallelFor(panels, threads, [&](std::int64_t begin, std::int64_t end) {
      constexpr std::int64_t kBlocks = 4;
      constexpr std::int64_t kWidestPanel = 32;
      float decoded[kBlocks * kBlockSize * kWidestPanel];
      for (std::int64_t panel = first_panel + begin; panel < first_panel + end; ++panel) {
        for (std::int64_t block = 0; block < matrix_.blocks; block += kBlocks) {
          const std::int64_t blocks = std::min(kBlocks, matrix_.blocks - block);
          decode_({&matrix_, panel, block, blocks}, decoded);
          for (std::int64_t column = std::max(first, panel * width);
               column < std::min(last, (panel + 1) * width); ++column) {
            WritePlaces(decoded + column % width, block * kBlockSize, blocks * kBlockSize, out,
                        column - first);
          }
        }
      }
    });
  }

 private:
  /// From `count` places along the packed K to where they belong in a row of `out`.
  void WritePlaces(const float* from, std::int64_t front, std::int64_t count, const Tensor& out,
                   std::int64_t row) const {
    const std::int64_t stride = matrix_.panel_columns();
    if (matrix_.given.order.empty()) {
      if (front >= matrix_.k) return;
      return WriteFloats(DataType::kFloat32, from, stride, std::min(count, matrix_.k - front), out,
                         row, front);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t k = matrix_.given.order[front + i];
      if (k >= 0) WriteFloats(DataType::kFloat32, from + i * stride, 0, 1, out, row, k);
    }
  }

  Isa isa_;
  QuantisedMatrix matrix_;
  QuantisedKernel kernel_;
  PanelDecoder decode_;
};

}  // namespace

detail::Pack PackQuantised(const PackProblem& problem) {
  const Isa isa = ActiveIntegerIsa();
  QuantisedMatrix matrix = Repack(problem, TraitsOf(isa).vector_bytes / kStepSize);
  detail::Pack pack;
  pack.bytes = matrix.bytes + matrix.given.order.size() * sizeof(matrix.given.order[0]);
  pack.view = {
      static_cast<const void*>(matrix.codes), problem.shape, DataType::kFloat32, Device{}, {0, 0}};
  pack.opaque = {std::make_shared<QuantisedPack>(isa, std::move(matrix), problem.activations)};
  return pack;
}

}  // namespace infini::ops::cpu

namespace infini::ops {

std::shared_ptr<void> AllocateForRepacking(std::int64_t bytes) {
  return cpu::AllocateAligned(bytes);
}

void SharePanels(std::int64_t panels, std::int64_t bytes,
                 const std::function<void(std::int64_t, std::int64_t)>& write) {
  cpu::ParallelFor(panels, cpu::ThreadsFor(static_cast<double>(bytes), cpu::grain::kMovedBytes),
                   write);
}

}  // namespace infini::ops
