#include "backends/cuda/quantised/pack.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "backends/common/gemm.h"
#include "backends/cuda/quantised/read_columns.h"
#include "backends/cuda/runtime.h"
#include "backends/quantised/host.h"
#include "backends/quantised/repack.h"
#include "core/errors.h"
#include "core/overlap.h"

namespace infini::ops::cuda {
namespace {

class UploadedMatrix final : public DeviceMatrix {
 public:
  explicit UploadedMatrix(std::shared_ptr<void> memory) : memory_(std::move(memory)) {}

  void Unpack(const Tensor& out, const Handle& handle) const override {
    if (!Vendor::kHasFloat64 && out.dtype() == DataType::kFloat64) {
      Fail(Error::Kind::kUnsupported, "out is float64, but the device has no true float64");
    }
    ReadColumns(view, nullptr, Extent(out, 0), out, handle);
  }

  void Gather(const EmbeddingProblem& problem, const Handle& handle) const override {
    ReadColumns(view, &problem.indices, Extent(problem.weight, 0), problem.out, handle);
  }

 private:
  std::shared_ptr<void> memory_;
};

/// Points a source's tensors at copies on the host, which last as long as this does.
class Downloader {
 public:
  void operator()(FloatSource& source) { Fetch(source.b); }
  void operator()(SourceToQuantise& source) { Fetch(source.weight); }
  void operator()(GgufSource& source) { Fetch(source.bytes); }

  void operator()(GroupsSource& source) {
    Fetch(source.codes);
    Fetch(source.scales);
    if (source.zeros) Fetch(*source.zeros);
    if (source.group_index) Fetch(*source.group_index);
  }

  void operator()(Float8Source& source) {
    Fetch(source.codes);
    Fetch(source.scales);
  }

 private:
  /// With the gaps between its elements, so that its strides stay right.
  void Fetch(Tensor& tensor) {
    if (tensor.numel() == 0) return;
    const auto [lowest, highest] = Bounds(tensor);
    const std::int64_t before = std::bit_cast<std::intptr_t>(tensor.data()) - lowest;
    const std::int64_t bytes = highest + 1 - lowest;
    auto* const copy = static_cast<char*>(copies_.emplace_back(AllocateForRepacking(bytes)).get());
    INFINI_OPS_CALL_RUNTIME(Memcpy, copy, tensor.data_as<char>() - before, bytes,
                            INFINI_OPS_RUNTIME(MemcpyDeviceToHost));
    tensor = {copy + before, tensor.shape(), tensor.dtype(), Device{}, tensor.strides()};
  }

  std::vector<std::shared_ptr<void>> copies_;
};

QuantisedMatrix RepackOnHost(PackProblem problem) {
  Downloader downloader;
  std::visit(downloader, problem.source);
  QuantisedMatrix matrix = Repack(problem, kQuad);
  if (matrix.blocks > kMostBlocks) throw std::bad_alloc();
  return matrix;
}

/// Fills one allocation from front to back: a device may round each up by megabytes.
class Uploader {
 public:
  /// With what keeps the next one aligned.
  static std::size_t RoomFor(std::size_t bytes) {
    return RoundUp(static_cast<std::int64_t>(bytes), accelerator::Workspace::kAlignment);
  }

  explicit Uploader(void* memory) : next_(static_cast<char*>(memory)) {}

  /// Null for no elements.
  template <class T>
  const T* Upload(const T* elements, std::size_t count) {
    if (count == 0) return nullptr;
    INFINI_OPS_CALL_RUNTIME(Memcpy, next_, elements, count * sizeof(T),
                            INFINI_OPS_RUNTIME(MemcpyHostToDevice));
    return reinterpret_cast<const T*>(std::exchange(next_, next_ + RoomFor(count * sizeof(T))));
  }

 private:
  char* next_;
};

MatrixView Upload(const QuantisedMatrix& matrix, Uploader& uploader) {
  const GivenScales& given = matrix.given;
  const auto* const codes =
      uploader.Upload(reinterpret_cast<const std::uint8_t*>(matrix.codes), matrix.bytes);
  return {.codes = codes,
          .headers = codes + (matrix.headers - matrix.codes),
          .order = uploader.Upload(given.order.data(), given.order.size()),
          .stream_pitch = matrix.stream_pitch,
          .k = matrix.k,
          .blocks = static_cast<int>(matrix.blocks),
          .header_blocks = static_cast<int>(matrix.header_blocks),
          .header_bytes = static_cast<int>(matrix.header_bytes),
          .layout = matrix.layout,
          .stream_quads = matrix.layout.stream_vectors(),
          .scale_dtype = given.scale_dtype,
          .zero_dtype = given.zero_dtype.value_or(DataType::kUInt8),
          .has_zero_points = given.zero_dtype.has_value()};
}

}  // namespace

detail::Pack PackWeight(const std::vector<PackProblem>& stack) {
  const PackProblem& first = stack.front();
  if (first.format.empty()) return accelerator::CopyWeight(stack);
  const accelerator::DeviceScope scope(first.device.index());
  // Packing has no stream: any stream may have written the source, and any may read the pack.
  accelerator::SynchronizeDevice();

  detail::Pack pack;
  pack.bytes = stack.size() * sizeof(MatrixView);
  std::vector<QuantisedMatrix> matrices;
  for (const PackProblem& problem : stack) {
    const QuantisedMatrix& matrix = matrices.emplace_back(RepackOnHost(problem));
    pack.bytes += Uploader::RoomFor(matrix.bytes) +
                  Uploader::RoomFor(matrix.given.order.size() * sizeof(std::int64_t));
  }
  const std::shared_ptr<void> memory =
      accelerator::AllocateShared(pack.bytes, first.device.index());
  Uploader uploader(memory.get());
  std::vector<MatrixView> views;
  views.reserve(matrices.size());
  for (const QuantisedMatrix& matrix : matrices) views.push_back(Upload(matrix, uploader));
  const MatrixView* const uploaded_views = uploader.Upload(views.data(), views.size());
  accelerator::SynchronizeDevice();

  const int most_blocks = std::ranges::max(views, {}, &MatrixView::blocks).blocks;
  for (const MatrixView& view : views) {
    const auto matrix = std::make_shared<UploadedMatrix>(memory);
    matrix->view = view;
    matrix->activations = first.activations;
    matrix->stack = uploaded_views;
    matrix->most_blocks = most_blocks;
    pack.opaque.push_back(matrix);
  }
  pack.ViewOpaque(first.shape, DataType::kFloat32, first.device);
  return pack;
}

}  // namespace infini::ops::cuda
