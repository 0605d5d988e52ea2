#include "backends/cpu/elementwise.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/scratch.h"
#include "backends/cpu/threads.h"
#include "core/dtypes.h"
#include "core/layout.h"

namespace infini::ops::cpu {
namespace {

// A strided span touches a cache line per element; this many stay in L1 for the rows below it.
constexpr std::int64_t kStridedSpan = 256;
// Long enough that a call costs nothing, short enough to share a tensor evenly among threads.
constexpr std::int64_t kTileElements = 8192;

/// A tensor as rows: its last dimension, indexed by all the others.
struct Rows {
  const Tensor* tensor;
  std::int64_t stride;

  static Rows Of(const Tensor& tensor) {
    return {&tensor, tensor.ndim() > 0 ? tensor.stride(-1) : 1};
  }

  char* At(std::int64_t row, std::int64_t column) const {
    const std::size_t outer_rank = std::max<std::size_t>(tensor->ndim(), 1) - 1;
    const std::int64_t offset = OffsetOf(*tensor, row, outer_rank) + column * stride;
    return tensor->data_as<char>() + offset * ElementBytes(*tensor);
  }
};

struct Operands {
  Rows out;
  std::array<Rows, kMostElementwiseInputs> inputs;
  std::size_t input_count;
};

void RunSpan(const SpanKernel& kernel, const Operands& operands, std::int64_t row,
             std::int64_t column, std::int64_t count) {
  alignas(kCacheLineBytes) char buffers[kMostElementwiseInputs + 1][kStridedSpan * sizeof(double)];
  const void* inputs[kMostElementwiseInputs] = {};
  for (std::size_t i = 0; i < operands.input_count; ++i) {
    const Rows& input = operands.inputs[i];
    const char* start = input.At(row, column);
    if (input.stride != 1) {
      CopyStrided(input.tensor->dtype(), count, start, input.stride, buffers[i], 1);
    }
    inputs[i] = input.stride == 1 ? start : buffers[i];
  }
  const Rows& out = operands.out;
  char* start = out.At(row, column);
  char* buffer = buffers[kMostElementwiseInputs];
  kernel.run(kernel.function, out.stride == 1 ? start : buffer, inputs, count);
  if (out.stride != 1) CopyStrided(out.tensor->dtype(), count, buffer, 1, start, out.stride);
}

}  // namespace

void ForEachSpan(const SpanKernel& kernel, const Tensor& out,
                 std::initializer_list<const Tensor*> inputs) {
  Operands operands{Rows::Of(out), {}, 0};
  bool strided = operands.out.stride != 1;
  for (const Tensor* input : inputs) {
    operands.inputs[operands.input_count++] = Rows::Of(*input);
    strided |= Rows::Of(*input).stride != 1;
  }

  const auto elements = static_cast<std::int64_t>(out.numel());
  const std::int64_t columns = out.ndim() > 0 ? Extent(out, -1) : 1;
  const std::int64_t rows = elements / columns;
  const int threads =
      ThreadsFor(static_cast<double>(elements), static_cast<double>(kernel.elements_per_thread));
  const std::int64_t tile_size =
      std::min(kTileElements, RoundUp(DivideRoundingUp(elements, threads), kCacheLineBytes));
  const std::int64_t widest = std::min({columns, tile_size, strided ? kStridedSpan : columns});
  const std::int64_t height = tile_size / widest;
  const std::int64_t tiles_across = DivideRoundingUp(columns, widest);
  // Tiles of one size, so that threads with as many of them have as much to do.
  const std::int64_t width = RoundUp(DivideRoundingUp(columns, tiles_across), kCacheLineBytes);

  const auto run_tiles = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const std::int64_t top = tile / tiles_across * height;
      const std::int64_t left = tile % tiles_across * width;
      for (std::int64_t row = top; row < std::min(top + height, rows); ++row) {
        RunSpan(kernel, operands, row, left, std::min(width, columns - left));
      }
    }
  };
  ParallelFor(DivideRoundingUp(rows, height) * tiles_across, threads, run_tiles);
}

void CopyStrided(DataType dtype, std::int64_t count, const char* from, std::int64_t from_stride,
                 char* to, std::int64_t to_stride) {
  if (from_stride == 1 && to_stride == 1) {
    std::memcpy(to, from, count * kDataTypeToSize.at(dtype));
    return;
  }
  VisitType(UIntTypes{}, UnsignedLike(dtype), [&]<class T>(T value) {
    constexpr std::int64_t kBytes = sizeof(T);
    if (from_stride == 0 && to_stride == 1) {
      std::memcpy(&value, from, kBytes);
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * kBytes, &value, kBytes);
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * to_stride * kBytes, from + i * from_stride * kBytes, kBytes);
    }
  });
}

void CopyTensor(Tensor from, Tensor to) {
  MergeDimensions({&to, &from});
  const std::int64_t bytes = ElementBytes(to);
  const auto copy = [](const void* element_bytes, void* out, const void* const* inputs,
                       std::int64_t count) {
    if (out != inputs[0])
      std::memcpy(out, inputs[0], count * *static_cast<const std::int64_t*>(element_bytes));
  };
  ForEachSpan({copy, &bytes, grain::kMovedBytes / bytes}, to, {&from});
}

}  // namespace infini::ops::cpu
