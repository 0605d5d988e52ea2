// Codes of a byte each with scales in tensors of their own: integer groups, and FP8.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backends/quantised/repack.h"
#include "backends/quantised/writer.h"
#include "core/errors.h"
#include "ops/convert.h"
#include "ops/host_values.h"

namespace infini::ops {
namespace {

/// K with the members of each group together, and cut into *runs* of one length that each lie
/// within one group. A group's last run is filled up with padding.
struct Runs {
  std::int64_t length;
  std::vector<std::int64_t> groups;
  std::vector<std::int64_t> order;  // As in `GivenScales`.
};

/// Long runs repeat fewer scales, and short ones need less padding: the one that takes least
/// memory.
std::int64_t BestRunLength(const std::vector<std::int64_t>& sizes, std::int64_t shortest,
                           std::int64_t code_bits, std::int64_t scale_bits) {
  const auto bits_with = [&](std::int64_t length) {
    std::int64_t runs = 0;
    for (const std::int64_t size : sizes) runs += DivideRoundingUp(size, length);
    return runs * (length * code_bits + scale_bits);
  };
  std::int64_t best = RoundUp(std::max<std::int64_t>(std::ranges::max(sizes), 1), kBlockSize);
  const auto longest = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(best));
  for (std::int64_t length = longest; length >= shortest; length /= 2) {
    if (bits_with(length) < bits_with(best)) best = length;
  }
  return best;
}

std::vector<std::int64_t> GroupsInRuns(std::int64_t k, std::int64_t length) {
  std::vector<std::int64_t> group_of(k);
  for (std::int64_t i = 0; i < k; ++i) group_of[i] = i / length;
  return group_of;
}

std::vector<std::int64_t> GroupOfEach(const GroupsSource& source) {
  const std::int64_t k = Extent(source.codes, 1);
  const std::int64_t groups = Extent(source.scales, 1);
  if (!source.group_index) return GroupsInRuns(k, groups > 0 ? k / groups : 1);
  const HostIndices indices{"group_index", *source.group_index, groups, "groups of scales"};
  std::vector<std::int64_t> group_of(k);
  for (std::int64_t i = 0; i < k; ++i) group_of[i] = indices[i];
  return group_of;
}

Runs CutIntoRuns(const std::vector<std::int64_t>& group_of, std::int64_t groups,
                 std::int64_t shortest, std::int64_t code_bits, std::int64_t scale_bits) {
  if (group_of.empty()) return {kBlockSize, {}, {}};
  std::vector<std::int64_t> sizes(groups);
  for (const std::int64_t group : group_of) ++sizes[group];
  Runs runs{BestRunLength(sizes, shortest, code_bits, scale_bits), {}, {}};
  std::vector<std::int64_t> next_place(groups);
  for (std::int64_t group = 0; group < groups; ++group) {
    next_place[group] = std::ssize(runs.groups) * runs.length;
    runs.groups.insert(runs.groups.end(), DivideRoundingUp(sizes[group], runs.length), group);
  }
  const std::int64_t places = RoundUp(std::ssize(runs.groups) * runs.length, kBlockSize);
  runs.groups.resize(places / runs.length, runs.groups.back());
  runs.order.assign(places, -1);
  bool is_in_order = true;
  for (std::int64_t k = 0; k < std::ssize(group_of); ++k) {
    const std::int64_t place = next_place[group_of[k]]++;
    runs.order[place] = k;
    is_in_order &= place == k;
  }
  if (is_in_order) runs.order.clear();
  return runs;
}

double NumberIn(const Tensor& tensor, std::int64_t row, std::int64_t column) {
  return VisitType(AllTypes{}, tensor.dtype(), [&]<class T>(T) {
    return static_cast<double>(ReadExactly(tensor.data_as<const T>() + row * tensor.stride(0) +
                                           column * tensor.stride(1)));
  });
}

/// A scale or a zero point for each group and each `rows_each` rows, and the dtype to keep it in.
struct GroupValues {
  const Tensor& tensor;
  std::int64_t rows_each;
  DataType kept;

  void Write(const ColumnWriter& to, std::int64_t header, std::int64_t before, std::int64_t first,
             std::int64_t group) const {
    using Types =
        DataTypeList<DataType::kUInt8, DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32>;
    VisitType(Types{}, kept, [&]<class T>(T) {
      using Bits =
          std::conditional_t<sizeof(T) == 1, std::uint8_t,
                             std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>>;
      Quad values;
      for (int lane = 0; lane < kQuadColumns; ++lane) {
        const std::int64_t row = std::min((first + lane) / rows_each, Extent(tensor, 0) - 1);
        values[lane] = std::bit_cast<Bits>(ConvertTo<T>(NumberIn(tensor, row, group)));
      }
      to.WriteItem<Bits>(header, before, values);
    });
  }

  std::int64_t bytes() const { return static_cast<std::int64_t>(kDataTypeToSize.at(kept)); }
};

DataType HalfOrFloat(const Tensor& tensor) {
  return ReducedFloatTypes::Contains(tensor.dtype()) ? tensor.dtype() : DataType::kFloat32;
}

DataType DtypeForZeros(const Tensor& zeros) {
  // A broadcast axis is read once: nothing has yet asked whether its size fits in memory.
  const auto distinct = [&](int axis) {
    return zeros.numel() == 0 ? 0 : zeros.stride(axis) == 0 ? 1 : Extent(zeros, axis);
  };
  const std::int64_t rows = distinct(0);
  const std::int64_t columns = distinct(1);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const double zero = NumberIn(zeros, row, column);
      if (zero < 0 || zero > 255 || zero != std::floor(zero)) return HalfOrFloat(zeros);
    }
  }
  return DataType::kUInt8;
}

/// Returns every bit that is set in a code.
template <QuantisedLayout kLayout>
std::uint32_t WriteAllCodes(const QuantisedMatrix& matrix, const SourceRows& rows,
                            const ColumnWriter& to) {
  const std::vector<std::int64_t>& order = matrix.given.order;
  Quad seen{};
  for (std::int64_t block = 0; block < matrix.blocks; ++block) {
    Quad steps[kBlockSteps] = {};
    const std::int64_t front = block * kBlockSize;
    if (order.empty() && front + kBlockSize <= matrix.k) {
      for (int i = 0; i < kBlockSize; i += kStepSize) {
        steps[i / kStepSize] = rows.Bytes<std::uint32_t>(front + i);
      }
    } else {
      for (int i = 0; i < kBlockSize; ++i) {
        const std::int64_t k = order.empty() ? front + i : order[front + i];
        if (k < 0 || k >= matrix.k) continue;
        steps[i / kStepSize] |= rows.At<std::uint8_t>(k) << (8 * (i % kStepSize));
      }
    }
    for (const Quad step : steps) seen |= step;
    to.WriteCodes<kLayout>(block, [&](int i) { return steps[i / kStepSize]; });
  }
  return seen[0] | seen[1] | seen[2] | seen[3];
}

QuantisedMatrix RepackRuns(const QuantisedLayout& layout, std::int64_t lanes, const Tensor& codes,
                           Runs runs, const GroupValues& scales, const GroupValues* zeros) {
  QuantisedMatrix matrix(
      layout, lanes, Extent(codes, 0), Extent(codes, 1),
      {DivideRoundingUp(runs.length, kBlockSize), scales.kept,
       zeros ? std::optional(zeros->kept) : std::nullopt, std::move(runs.order)});
  const auto write_codes = VisitLayout(layout, []<QuantisedLayout kLayout> {
    return &WriteAllCodes<layouts::Groups(kLayout.bits, kBlockSize)>;
  });
  const std::uint32_t allowed = ((1U << layout.bits) - 1) * 0x01010101U;
  const std::int64_t run_bytes = scales.bytes() + (zeros ? zeros->bytes() : 0);
  WriteColumns(matrix, [&](const ColumnWriter& to, std::int64_t first) {
    if (write_codes(matrix, SourceRows(codes, first), to) & ~allowed) {
      RefuseValue("codes holds a value above ", (1 << layout.bits) - 1, ", the largest of ",
                  layout.bits, " bits");
    }
    for (std::int64_t run = 0; run < std::ssize(runs.groups); ++run) {
      const std::int64_t header = run / layout.header_groups();
      const std::int64_t before = run % layout.header_groups() * run_bytes;
      scales.Write(to, header, before, first, runs.groups[run]);
      if (zeros) zeros->Write(to, header, before + scales.bytes(), first, runs.groups[run]);
    }
  });
  return matrix;
}

}  // namespace

QuantisedMatrix Repack(const GroupsSource& source, std::int64_t lanes) {
  const GroupValues scales{source.scales, 1, HalfOrFloat(source.scales)};
  std::optional<GroupValues> zeros;
  if (source.zeros) zeros.emplace(GroupValues{*source.zeros, 1, DtypeForZeros(*source.zeros)});
  Runs runs = CutIntoRuns(GroupOfEach(source), Extent(source.scales, 1), kBlockSize / 2,
                          source.bits, 8 * (scales.bytes() + (zeros ? zeros->bytes() : 0)));
  const auto group = static_cast<int>(std::min<std::int64_t>(runs.length, kBlockSize));
  return RepackRuns(layouts::Groups(source.bits, group), lanes, source.codes, std::move(runs),
                    scales, zeros ? &*zeros : nullptr);
}

QuantisedMatrix Repack(const Float8Source& source, std::int64_t lanes) {
  const GroupValues scales{source.scales, source.block_rows, HalfOrFloat(source.scales)};
  Runs runs = CutIntoRuns(GroupsInRuns(Extent(source.codes, 1), source.block_columns),
                          Extent(source.scales, 1), kBlockSize, 8, 8 * scales.bytes());
  return RepackRuns(layouts::kScaledFloat8, lanes, source.codes, std::move(runs), scales, nullptr);
}

}  // namespace infini::ops
