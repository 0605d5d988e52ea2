#include "backends/quantised/matrix.h"

#include <new>
#include <utility>

#include "backends/quantised/host.h"
#include "core/layout.h"

namespace infini::ops {
namespace {

std::int64_t HeaderBytesOfColumn(const QuantisedLayout& layout, const GivenScales& given) {
  if (layout.scaling == Scaling::kPowerOfTwo) return 1;
  if (layout.scaling != Scaling::kAsGiven) return 2 * layout.halves() + 4 * layout.factor_words();
  const std::size_t zero_bytes = given.zero_dtype ? kDataTypeToSize.at(*given.zero_dtype) : 0;
  return layout.header_groups() *
         static_cast<std::int64_t>(kDataTypeToSize.at(given.scale_dtype) + zero_bytes);
}

}  // namespace

QuantisedMatrix::QuantisedMatrix(const QuantisedLayout& layout, std::int64_t lanes, std::int64_t n,
                                 std::int64_t k, GivenScales scales)
    : layout(layout),
      lanes(lanes),
      n(n),
      k(k),
      given(std::move(scales)),
      panels(DivideRoundingUp(n, panel_columns())),
      header_blocks(layout.scaling == Scaling::kTwoLevel ? kSuperblockSize / kBlockSize
                                                         : given.header_blocks),
      header_bytes(HeaderBytesOfColumn(layout, given) * panel_columns()) {
  const std::int64_t places = given.order.empty() ? k : std::ssize(given.order);
  blocks = RoundUp(DivideRoundingUp(places, kBlockSize), header_blocks);
  // No block of a panel takes 2 KiB, so below this no size overflows.
  constexpr double kMostBlocks = 0x1p51;
  if (static_cast<double>(panels) * static_cast<double>(blocks) > kMostBlocks) {
    throw std::bad_alloc();
  }
  const std::int64_t all_blocks = panels * blocks;
  const std::int64_t stream_bytes = all_blocks * layout.stream_vectors() * lanes * kStepSize;
  // An odd number of lines, so that the streams share no cache set.
  constexpr std::int64_t kLineBytes = 64;
  stream_pitch = (DivideRoundingUp(stream_bytes, kLineBytes) | 1) * kLineBytes;
  const std::int64_t code_bytes = layout.streams() * stream_pitch;
  bytes = code_bytes + all_blocks / header_blocks * header_bytes;
  memory = AllocateForRepacking(bytes);
  codes = static_cast<std::byte*>(memory.get());
  headers = codes + code_bytes;
}

}  // namespace infini::ops
