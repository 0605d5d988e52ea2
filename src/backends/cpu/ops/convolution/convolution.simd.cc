// A convolution as products of the weights with the unfolded input. A thread unfolds only the block
// that it is about to multiply.

#include "ops/convolution.h"

#include <algorithm>
#include <memory>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/ops/convolution/direct.h"
#include "backends/cpu/ops/convolution/unfold.h"
#include "backends/cpu/ops/gemm/plan.h"
#include "backends/cpu/ops/gemm/serial.h"

namespace infini::ops::cpu {
namespace {

/// A block fills half of L2. It outgrows that to have enough columns to pay for reading the
/// weights.
template <class T>
std::int64_t MostUnfoldedColumns(std::int64_t depth) {
  constexpr std::int64_t kPayingColumns = 128;
  constexpr std::int64_t kMostBytes = std::int64_t{4} << 20;
  constexpr std::int64_t kMostColumns = 1024;
  const std::int64_t column_bytes = BytesOf<T>(depth);
  const std::int64_t columns = std::max(L2CacheBytes() / 2 / column_bytes,
                                        std::min(kPayingColumns, kMostBytes / column_bytes));
  return std::clamp(RoundUp(columns, kNr<T>), kNr<T>, kMostColumns);
}

template <class T>
class UnfoldedConvolution {
 public:
  explicit UnfoldedConvolution(const ConvolutionProblem& problem)
      : problem_(problem), depth_(problem.depth()), run_(problem.out, kSpatialAxes) {}

  void Run() {
    const Tensor& weight = problem_.weight;
    const Tensor& out = problem_.out;
    const MergedTail row(weight, 1 + kSpatialAxes);
    const bool is_matrix = row.size == depth_;
    const Scratch for_weights(is_matrix ? 0
                                        : BytesOf<T>(static_cast<std::int64_t>(weight.numel())));
    const Tensor copy(for_weights.Of(), weight.shape(), weight.dtype());
    if (!is_matrix) CopyTensor(weight, copy);
    const Tensor::Shape shape{weight.size(0), static_cast<Tensor::Size>(depth_)};
    weights_ = is_matrix ? weight.View(shape, {weight.stride(0), row.stride})
                         : copy.View(shape, {depth_, 1});

    // A run is as many positions as make the columns of one strided matrix.
    const std::int64_t runs = Extent(out, 2) * Extent(out, 3) * Extent(out, 4) / run_.size;
    const std::int64_t matrices = Extent(out, 0) * problem_.groups * runs;
    const std::int64_t outputs = problem_.outputs_per_group();
    constexpr double kMultiplyAddsPerThread = 16384 * kLanes<T>;
    const int threads = ThreadsFor(static_cast<double>(out.numel()) * static_cast<double>(depth_),
                                   kMultiplyAddsPerThread);
    constexpr std::int64_t kMostRows = 2048;
    const BlockSize size = PartitionOutput(matrices, {outputs, run_.size}, {kMr, kNr<T>},
                                           {kMostRows, MostUnfoldedColumns<T>(depth_)}, threads);
    const ScratchParts parts(
        {BytesOf<T>(depth_ * RoundUp(size.columns, kNr<T>)),
         SerialScratchBytes(ProductAt(0, 0, 0, size), PanelsIn(nullptr, size.columns))});

    const std::int64_t across = DivideRoundingUp(run_.size, size.columns);
    const std::int64_t blocks = DivideRoundingUp(outputs, size.rows) * across;
    ParallelTasks(
        matrices * blocks, Scratch(parts.bytes(), threads), [&](std::int64_t task, void* memory) {
          const std::int64_t matrix = task / blocks;
          const std::int64_t top = task % blocks / across * size.rows;
          const std::int64_t left = task % across * size.columns;
          RunBlock(matrix / runs / problem_.groups, matrix / runs % problem_.groups, top,
                   matrix % runs * run_.size + left,
                   {std::min(size.rows, outputs - top), std::min(size.columns, run_.size - left)},
                   parts.In(memory));
        });
  }

 private:
  void RunBlock(std::int64_t batch, std::int64_t group, std::int64_t top, std::int64_t position,
                BlockSize size, const std::array<void*, 2>& memory) const {
    const Tensor& input = problem_.input;
    const FloatPanels panels = PanelsIn(memory[0], size.columns);
    const T* const image = input.data_as<T>() + batch * input.stride(0) +
                           group * problem_.inputs_per_group() * input.stride(1);
    using Bits = UnsignedOfSize<sizeof(T)>;
    Unfolder<Bits, kLanes<T>>(problem_, image, panels).Fill(position);
    MultiplySerially(ProductAt(batch, group * problem_.outputs_per_group() + top, position, size),
                     panels, memory[1]);
  }

  FloatPanels PanelsIn(void* memory, std::int64_t columns) const {
    const std::shared_ptr<void> borrowed(std::shared_ptr<void>(), memory);
    return {kIsa, weights_.dtype(), depth_, columns, KcFor<ComputeType<T>>(depth_), kNr<T>,
            1,    borrowed};
  }

  GemmProblem ProductAt(std::int64_t batch, std::int64_t channel, std::int64_t position,
                        BlockSize size) const {
    const Tensor& out = problem_.out;
    const Tensor y = out.View({size.rows, size.columns}, {out.stride(1), run_.stride},
                              batch * out.stride(0) + channel * out.stride(1) +
                                  OffsetOf(out[0][0], position, kSpatialAxes));
    return problem_.Product(
        weights_.View({size.rows, depth_}, weights_.strides(), channel * weights_.stride(0)),
        weights_.View({depth_, size.columns}, {0, 0}), y, channel);
  }

  const ConvolutionProblem& problem_;
  std::int64_t depth_;
  MergedTail run_;
  Tensor weights_;  // [O, depth]
};

}  // namespace

template <>
void Run<kIsa>(const ConvolutionProblem& problem) {
  VisitType(AllFloatTypes{}, problem.out.dtype(), [&]<class T>(T) {
    problem.SuitsGemm() ? UnfoldedConvolution<T>(problem).Run()
                        : DirectConvolution<T>(problem).Run();
  });
}

}  // namespace infini::ops::cpu
