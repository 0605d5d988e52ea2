#ifndef INFINI_OPS_BACKENDS_CUDA_QUANTISED_MATRIX_H_
#define INFINI_OPS_BACKENDS_CUDA_QUANTISED_MATRIX_H_

// A quantised matrix on a device is the host's `QuantisedMatrix` for vectors of 16 bytes. So one
// load gives a word of codes for each column of a *quad*, and the next block's lies beside it.

#include <cstdint>

#include "backends/quantised/layout.h"
#include "core/pack.h"
#include "ops/embedding.h"

namespace infini::ops::cuda {

inline constexpr int kQuad = 4;
inline constexpr int kPanelColumns = kPanelVectors * kQuad;
/// Along K. Kernels count them in an int.
inline constexpr std::int64_t kMostBlocks = 1 << 30;

/// What kernels know of a `QuantisedMatrix`, with the device's addresses.
struct MatrixView {
  const std::uint8_t* codes;
  const std::uint8_t* headers;
  const std::int64_t* order;  // Or null.
  std::int64_t stream_pitch;
  std::int64_t k;
  int blocks;
  int header_blocks;
  int header_bytes;
  QuantisedLayout layout;
  int stream_quads;  // The layout's `stream_vectors()`.
  DataType scale_dtype;
  DataType zero_dtype;
  bool has_zero_points;
};

/// Every `OpaqueMatrix` on a device.
class DeviceMatrix : public OpaqueMatrix {
 public:
  /// This is the problem's `opaque_weight`.
  virtual void Gather(const EmbeddingProblem& problem, const Handle& handle) const = 0;

  MatrixView view{};
  Activations activations = Activations::kFloat;
  /// In the device's memory, the views of all the matrices of its pack.
  const MatrixView* stack = nullptr;
  /// The most that any of those has.
  int most_blocks = 0;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_QUANTISED_MATRIX_H_
