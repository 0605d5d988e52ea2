#include "backends/common/staging.h"

#include "core/layout.h"

namespace infini::ops::accelerator {
namespace {

std::optional<std::int64_t> PitchOfLines(const Tensor& tensor, int across, int along) {
  const std::int64_t length = Extent(tensor, along);
  if (length != 1 && tensor.stride(along) != 1) return std::nullopt;
  if (tensor.size(across) == 1) return length;
  if (tensor.stride(across) < length) return std::nullopt;
  return tensor.stride(across);
}

}  // namespace

Tensor WithoutRepeats(const Tensor& tensor) {
  Tensor::Shape shape = tensor.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (tensor.strides()[axis] == 0) shape[axis] = 1;
  }
  return tensor.View(shape, tensor.strides());
}

Tensor Readable(const Tensor& tensor, DataType dtype, const Reader& reader, Workspace& workspace) {
  if (tensor.numel() == 0 || (tensor.dtype() == dtype && reader.takes(tensor))) return tensor;
  Tensor::Shape shape = WithoutRepeats(tensor).shape();
  for (std::size_t axis = shape.size() - reader.dense_rank; axis < shape.size(); ++axis) {
    shape[axis] = tensor.shape()[axis];
  }
  const Tensor staged = workspace.TakeTensor(shape, dtype);
  Copy(tensor.View(shape, tensor.strides()), staged, workspace);
  return BroadcastTo(staged, tensor.shape());
}

std::optional<MatrixLayout> MatrixLayoutOf(const Tensor& tensor) {
  if (const auto pitch = PitchOfLines(tensor, -2, -1)) return MatrixLayout{false, *pitch};
  if (const auto pitch = PitchOfLines(tensor, -1, -2)) return MatrixLayout{true, *pitch};
  return std::nullopt;
}

}  // namespace infini::ops::accelerator
