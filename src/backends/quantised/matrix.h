#ifndef INFINI_OPS_BACKENDS_QUANTISED_MATRIX_H_
#define INFINI_OPS_BACKENDS_QUANTISED_MATRIX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backends/quantised/layouts.h"
#include "infini/ops/data_type.h"

namespace infini::ops {

/// How the scales of `Scaling::kAsGiven` are stored.
struct GivenScales {
  std::int64_t header_blocks = 1;
  DataType scale_dtype = DataType::kFloat32;
  std::optional<DataType> zero_dtype;
  /// For each place along the packed K, the caller's index, or -1 for padding. Empty if the two
  /// are in the same order.
  std::vector<std::int64_t> order;
};

/// A `[K, N]` matrix in a layout. Panels follow each other, and
/// in a panel blocks follow each other down K, both in the headers and in each stream of codes.
struct QuantisedMatrix {
  QuantisedLayout layout;
  std::int64_t lanes;
  std::int64_t n;
  std::int64_t k;
  GivenScales given;

  std::int64_t panels;
  std::int64_t blocks;         // Of one panel.
  std::int64_t header_blocks;  // That share a header.
  std::int64_t header_bytes;
  std::int64_t stream_pitch;
  std::int64_t bytes;
  std::shared_ptr<void> memory;
  std::byte* codes;
  std::byte* headers;

  /// With memory that is yet to be written.
  QuantisedMatrix(const QuantisedLayout& layout, std::int64_t lanes, std::int64_t n, std::int64_t k,
                  GivenScales given = {});

  std::int64_t panel_columns() const { return kPanelVectors * lanes; }

  std::byte* HeaderOf(std::int64_t panel, std::int64_t block) const {
    return headers + (panel * blocks + block) / header_blocks * header_bytes;
  }

  /// In the first stream.
  std::byte* CodesOf(std::int64_t panel, std::int64_t block) const {
    return codes + (panel * blocks + block) * layout.stream_vectors() * lanes * kStepSize;
  }
};

/// From a block's place in the first stream to one vector of one word of its codes.
constexpr std::int64_t OffsetOfCodes(const QuantisedLayout& layout, int word, int vector,
                                     std::int64_t stream_pitch, std::int64_t vector_bytes) {
  const int index = word * kPanelVectors + vector;
  return index / layout.stream_vectors() * stream_pitch +
         index % layout.stream_vectors() * vector_bytes;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_MATRIX_H_
