#ifndef INFINI_OPS_BACKENDS_CUDA_LOOKUP_CUH_
#define INFINI_OPS_BACKENDS_CUDA_LOOKUP_CUH_

// The work of a kernel that pairs the elements of a dense tensor with those of a table's rows,
// which indices on the device choose.

#include <cstdint>

#include "backends/cuda/any_dtype.cuh"
#include "backends/cuda/error_flag.h"
#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/pack.cuh"

namespace infini::ops::cuda {

/// The rows that an index may choose, and the flag that any other raises.
struct RowRange {
  std::int64_t count;
  ErrorFlag flag;
  /// Whether a negative index is no fault, but asks for no row.
  bool skips_negative = false;
};

class Lookup {
 public:
  struct Item {
    /// Negative if the index is not one of the table's rows.
    std::int64_t row;
    // In elements.
    std::int64_t in_dense;
    std::int64_t in_row;
    std::int64_t in_scales;
  };

  /// The three are views of one shape, and `row` is the first of `rows`. An item is one element, or
  /// a pack of `width` if `dense` and `row` both consist of aligned ones; other rows must then too.
  static Lookup Of(const Tensor& dense, const Tensor& row, const Tensor& indices, RowRange rows,
                   int width = 1) {
    const Tensor no_scales = dense.View(dense.shape(), Tensor::Strides(dense.ndim()));
    return Of(dense, row, indices, no_scales, rows, width);
  }

  /// The same, with a fourth view. A pack has one value of it.
  static Lookup Of(Tensor dense, Tensor row, Tensor indices, Tensor scales, RowRange rows,
                   int width) {
    MergeDimensions({&dense, &row, &indices, &scales});
    if (width == 1 || !ConsistsOfPacks(dense, width) || !ConsistsOfPacks(row, width) ||
        scales.stride(-1) != 0) {
      return {dense, row, indices, scales, rows, false};
    }
    for (Tensor* view : {&dense, &row, &indices, &scales}) *view = EveryNth(*view, width);
    return {dense, row, indices, scales, rows, true};
  }

  INFINI_OPS_KERNEL_INLINE Item operator[](std::int64_t item) const {
    std::int64_t offsets[4];
    geometry_.Locate(item, offsets);
    const auto index = indices_.Read<std::int64_t>(IndexTypes{}, offsets[2]);
    if (index >= rows_.count || (index < 0 && !rows_.skips_negative)) *rows_.flag = 1;
    return {index < rows_.count ? index : -1, offsets[0], offsets[1], offsets[3]};
  }

  AnyElements dense;
  AnyElements table;
  AnyElements scales;
  std::int64_t count;
  bool in_packs;

 private:
  Lookup(const Tensor& dense, const Tensor& row, const Tensor& indices, const Tensor& scales,
         RowRange rows, bool in_packs)
      : dense(dense),
        table(row),
        scales(scales),
        count(static_cast<std::int64_t>(dense.numel())),
        in_packs(in_packs),
        indices_(indices),
        rows_(rows),
        geometry_({&dense, &row, &indices, &scales}) {}

  static Tensor EveryNth(const Tensor& tensor, int step) {
    Tensor::Shape shape = tensor.shape();
    Tensor::Strides strides = tensor.strides();
    shape.back() /= step;
    strides.back() *= step;
    return tensor.View(shape, strides);
  }

  AnyElements indices_;
  RowRange rows_;
  StridedGeometry<4, 1> geometry_;
};

/// Two sides of a call, such as its keys and its values, for one launch. Each has a `lookup`.
template <class Side>
struct BothSides {
  Side sides[2];

  std::int64_t Blocks() const {
    return DivideRoundingUp(sides[0].lookup.count + sides[1].lookup.count, kBlockThreads);
  }

  /// Calls `visit(side, item)` for those of this thread's items whose index is in range.
  template <class Visit>
  INFINI_OPS_KERNEL_INLINE void ForEachItem(const Visit& visit) const {
    const std::int64_t split = sides[0].lookup.count;
    for (std::int64_t i = FirstItem(); i < split + sides[1].lookup.count; i += GridThreads()) {
      const Side& side = sides[i < split ? 0 : 1];
      const Lookup::Item item = side.lookup[i < split ? i : i - split];
      if (item.row >= 0) visit(side, item);
    }
  }
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_LOOKUP_CUH_
