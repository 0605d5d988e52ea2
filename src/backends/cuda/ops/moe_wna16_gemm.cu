// A block multiplies a tile: some routes of one block of routes, by some of its expert's columns.

#include "backends/common/runtime.h"
#include "backends/cuda/any_matrix.cuh"
#include "backends/cuda/copy.h"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/operators.h"
#include "backends/cuda/rows.cuh"
#include "backends/cuda/tile_product.cuh"
#include "ops/moe_wna16_gemm.h"

namespace infini::ops::cuda {
namespace {

/// An optional tensor of three dimensions.
template <class T>
struct Stack {
  explicit Stack(const std::optional<Tensor>& tensor) {
    if (!tensor) return;
    data = tensor->data_as<T>();
    for (int axis = 0; axis < 3; ++axis) strides[axis] = tensor->stride(axis);
  }

  INFINI_OPS_KERNEL_INLINE T& operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return data[i * strides[0] + j * strides[1] + k * strides[2]];
  }

  T* data = nullptr;
  std::int64_t strides[3] = {};
};

template <class T>
class GroupedWeights {
 public:
  explicit GroupedWeights(const RoutedProductProblem& problem)
      : codes_(problem.codes),
        scales_(problem.scales),
        zeros_(problem.zeros),
        group_size_(problem.group_size()),
        halves_(problem.bits == 4 ? 1 : 0) {}

  INFINI_OPS_KERNEL_INLINE float operator()(int expert, std::int64_t n, std::int64_t k) const {
    std::int64_t group = k;
    group_size_.Split(group);
    const int code = Field(codes_(expert, n, k >> halves_), k);
    const int zero =
        zeros_.data ? Field(zeros_(expert, n >> halves_, group), n) : 128 >> 4 * halves_;
    return static_cast<float>(code - zero) * Widen<T>(scales_(expert, n, group));
  }

 private:
  INFINI_OPS_KERNEL_INLINE int Field(std::uint8_t byte, std::int64_t index) const {
    return halves_ == 0 ? byte : byte >> 4 * (index & 1) & 15;
  }

  Stack<const std::uint8_t> codes_;
  Stack<const Native<T>> scales_;
  Stack<const std::uint8_t> zeros_;
  Divisor group_size_;
  /// 1 if a byte holds two.
  int halves_;
};

class RouteBlocks {
 public:
  explicit RouteBlocks(const RoutedProductProblem& problem)
      : sorted_(problem.sorted_routes),
        block_experts_(problem.block_experts),
        total_(problem.padded_total),
        size_(problem.block_size),
        capacity_(problem.capacity()),
        routes_(problem.routes()),
        experts_(problem.experts()),
        bad_route_(ErrorFlagFor(Fault::kRoute, problem.out.device())),
        bad_expert_(ErrorFlagFor(Fault::kExpert, problem.out.device())) {}

  /// -1 for a block that is ignored.
  INFINI_OPS_KERNEL_INLINE int ExpertOf(std::int64_t block) const {
    const int total = total_.Read<int>(OnlyInt32{}, 0, 0);
    if (total < 0 || total > capacity_) *bad_route_ = 1;
    if (total > capacity_ || block * size_ >= total) return -1;
    const int expert = block_experts_.Read<int>(OnlyInt32{}, 0, block);
    if (expert < -1 || expert >= experts_) *bad_expert_ = 1;
    return expert >= 0 && expert < experts_ ? expert : -1;
  }

  /// How many rows the block's tile from row `top` has, given that what is not a route ends the
  /// block. The whole team calls it.
  INFINI_OPS_KERNEL_INLINE int RowsOfTile(const Team& team, std::int64_t block,
                                          std::int64_t top) const {
    const int length = PartBefore(capacity_, block * size_, static_cast<int>(size_));
    int from_end = 0;
    for (std::int64_t row = team.member; row < length; row += team.size) {
      const int route = RouteAt(block, row);
      if (route < 0 || route >= routes_) {
        from_end = Greatest{}(from_end, length - static_cast<int>(row));
      }
    }
    const int end = length - team.Reduce(from_end, Greatest{});
    if (end < length && RouteAt(block, end) < 0) *bad_route_ = 1;
    return PartBefore(end, top, kTileRows);
  }

  INFINI_OPS_KERNEL_INLINE int RouteAt(std::int64_t block, std::int64_t row) const {
    return sorted_.Read<int>(OnlyInt32{}, 0, block * size_ + row);
  }

 private:
  AnyMatrix sorted_;
  AnyMatrix block_experts_;
  AnyMatrix total_;
  std::int64_t size_;
  std::int64_t capacity_;
  std::int64_t routes_;
  std::int64_t experts_;
  ErrorFlag bad_route_;
  ErrorFlag bad_expert_;
};

template <class T>
struct MultiplyRoutes {
  INFINI_OPS_KERNEL_INLINE void operator()(const Team& team) const {
    std::int64_t block = team.task;
    const std::int64_t left = tiles_across.Split(block) * kTileColumns;
    const std::int64_t top = tiles_in_block.Split(block) * kTileRows;
    const int expert = blocks.ExpertOf(block);
    if (expert < 0) return;
    const int rows = blocks.RowsOfTile(team, block, top);
    if (rows == 0) return;

    __shared__ int tokens[kTileRows];
    __shared__ int slots[kTileRows];
    if (static_cast<int>(team.member) < rows) {
      int route = blocks.RouteAt(block, top + team.member);
      slots[team.member] = topk.Split(route);
      tokens[team.member] = route;
    }
    __syncthreads();
    MultiplyTile<float>(
        rows, PartBefore(n, left, kTileColumns), input.width(),
        [&](int row, std::int64_t k) { return input.Read<float>(ModelTypes{}, tokens[row], k); },
        [&](int column, std::int64_t k) { return weights(expert, left + column, k); },
        [](float sum, float x, float weight) { return fmaf(x, weight, sum); },
        [&](int row, int column, float sum) {
          if (route_weights.width() > 0) {
            sum *= route_weights.Read<float>(OnlyFloat32{}, tokens[row], slots[row]);
          }
          out(tokens[row], slots[row], left + column) = Narrow<T>(sum);
        });
  }

  AnyMatrix input;
  GroupedWeights<T> weights;
  AnyMatrix route_weights;
  RouteBlocks blocks;
  Stack<Native<T>> out;
  std::int64_t n;
  Divisor topk;
  Divisor tiles_across;
  Divisor tiles_in_block;
};

}  // namespace

template <>
bool NeedsFloat64(const RoutedProductProblem& /*problem*/) {
  return false;
}

template <>
void Run(const RoutedProductProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.out.device().index());
  // Even with no room for a block, one task checks the total.
  const std::int64_t length = std::max<std::int64_t>(problem.capacity(), 1);
  const std::int64_t across = DivideRoundingUp(problem.n(), kTileColumns);
  const std::int64_t in_block = DivideRoundingUp(std::min(problem.block_size, length), kTileRows);
  const RouteBlocks blocks(problem);
  ScaledCopy(0, problem.out, problem.out, handle.stream());
  VisitType(ModelTypes{}, problem.out.dtype(), [&](auto element) {
    using T = decltype(element);
    const MultiplyRoutes<T> work{AnyMatrix(problem.input),
                                 GroupedWeights<T>(problem),
                                 AnyMatrix(problem.route_weights),
                                 blocks,
                                 Stack<Native<T>>(problem.out),
                                 problem.n(),
                                 Divisor(problem.topk()),
                                 Divisor(across),
                                 Divisor(in_block)};
    LaunchTeams<kBlockThreads>(work,
                               DivideRoundingUp(length, problem.block_size) * in_block * across,
                               kBlockThreads, handle.stream());
  });
}

}  // namespace infini::ops::cuda
