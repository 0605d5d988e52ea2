#include "backends/cpu/ops/gemm/float_pack.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

class FloatPack final : public PackedMatrix {
 public:
  explicit FloatPack(FloatPanels panels) : panels_(std::move(panels)) {}

  void Multiply(const GemmProblem& problem) const override {
    RunFloats(FloatIsaFor(panels_.isa, problem.a.dtype()), FloatProduct{problem, &panels_});
  }

  void ReadColumns(std::int64_t first, const Tensor& out) const override {
    const int threads = ThreadsFor(static_cast<double>(out.numel()), grain::kScalarCasts);
    ParallelFor(Extent(out, 0), threads, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t front = 0; front < panels_.k; front += panels_.kc) {
        for (std::int64_t row = begin; row < end; ++row) ReadPart(front, first + row, out, row);
      }
    });
  }

 private:
  void ReadPart(std::int64_t front, std::int64_t column, const Tensor& out,
                std::int64_t row) const {
    const std::int64_t depth = std::min(panels_.kc, panels_.k - front);
    const std::int64_t each = panels_.step_depth;
    const std::int64_t within = column % panels_.nr;
    const std::int64_t start =
        panels_.OffsetOf(front, DivideRoundingUp(depth, each), column - within) + within;
    const auto bytes = static_cast<std::int64_t>(kDataTypeToSize.at(panels_.dtype));
    for (std::int64_t phase = 0; phase < std::min(each, depth); ++phase) {
      const Tensor every = out.View(out.shape(), {out.stride(0), each * out.stride(1)},
                                    (front + phase) * out.stride(1));
      WriteFloats(panels_.dtype,
                  static_cast<const char*>(panels_.memory.get()) + (start * each + phase) * bytes,
                  each * panels_.nr, DivideRoundingUp(depth - phase, each), every, row, 0);
    }
  }

  FloatPanels panels_;
};

}  // namespace

detail::Pack PackFloats(const Tensor& b) {
  FloatPanels panels{FloatIsaFor(ActiveIsa(), b.dtype()), b.dtype(), Extent(b, 0), Extent(b, 1)};
  RunFloats(panels.isa, FloatPacking{b, panels});
  detail::Pack pack;
  pack.bytes = panels.bytes;
  pack.view = {
      static_cast<const void*>(panels.memory.get()), b.shape(), b.dtype(), b.device(), {0, 0}};
  pack.opaque = {std::make_shared<FloatPack>(std::move(panels))};
  return pack;
}

}  // namespace infini::ops::cpu
