#include "ops/embedding.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/every_isa.h"
#include "backends/cpu/packed_matrix.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/threads.h"
#include "ops/convert.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

template <class T>
double Norm(const T* row, std::int64_t width, std::int64_t stride, double p) {
  double total = 0;
  for (std::int64_t i = 0; i < width; ++i) {
    const double size = std::abs(ReadExactly(row + i * stride));
    if (std::isnan(size)) return size;
    total =
        std::isinf(p) ? std::max(total, size) : total + (p == 2 ? size * size : std::pow(size, p));
  }
  return std::isinf(p) ? total : std::pow(total, 1 / p);
}

template <class T>
void LimitRow(T* row, std::int64_t width, std::int64_t stride, double p, double max_norm) {
  const double norm = Norm(row, width, stride, p);
  if (std::isnan(norm) || norm <= max_norm) return;
  const double scale = max_norm / (norm + EmbeddingProblem::kNormEpsilon);
  for (std::int64_t i = 0; i < width; ++i)
    row[i * stride] = ConvertTo<T>(ReadExactly(row + i * stride) * scale);
}

void LimitChosenRows(const EmbeddingProblem& problem, std::int64_t count, double max_norm) {
  // Each row once: rounding can leave a scaled row just over the limit.
  const Scratch scratch(BytesOf<std::int64_t>(count));
  auto* rows = scratch.Of<std::int64_t>();
  const HostIndices indices = IndicesOf(problem);
  for (std::int64_t i = 0; i < count; ++i) rows[i] = indices[i];
  std::sort(rows, rows + count);
  const std::int64_t distinct = std::unique(rows, rows + count) - rows;

  const Tensor& weight = problem.weight;
  const std::int64_t width = Extent(weight, 1);
  const int threads = ThreadsFor(static_cast<double>(distinct * width), grain::kScalarPowers);
  ParallelFor(distinct, threads, [&](std::int64_t begin, std::int64_t end) {
    VisitType(AllFloatTypes{}, weight.dtype(), [&]<class T>(T) {
      for (std::int64_t i = begin; i < end; ++i) {
        LimitRow(weight.data_as<T>() + rows[i] * weight.stride(0), width, weight.stride(1),
                 problem.norm_type, max_norm);
      }
    });
  });
}

void EmbedRows(const EmbeddingProblem& problem) {
  const Tensor& weight = problem.weight;
  const Tensor& out = problem.out;
  const auto count = static_cast<std::int64_t>(problem.indices.numel());
  if (problem.max_norm) LimitChosenRows(problem, count, *problem.max_norm);

  const HostIndices indices = IndicesOf(problem);
  const std::int64_t bytes = ElementBytes(out);
  const int threads =
      problem.opaque_weight
          ? ThreadsFor(static_cast<double>(out.numel()), grain::kScalarPowers, count)
          : ThreadsFor(static_cast<double>(out.numel() * bytes), grain::kMovedBytes);
  ParallelFor(count, threads, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t offset = OffsetOf(out, i, out.ndim() - 1);
      if (problem.opaque_weight) {
        const Tensor row = out.View({1, out.size(-1)}, {0, out.stride(-1)}, offset);
        static_cast<const PackedMatrix*>(problem.opaque_weight)->ReadColumns(indices[i], row);
        continue;
      }
      const char* from = weight.data_as<char>() + indices[i] * weight.stride(0) * bytes;
      char* to = out.data_as<char>() + offset * bytes;
      CopyStrided(out.dtype(), Extent(out, -1), from, weight.stride(1), to, out.stride(-1));
    }
  });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(EmbeddingProblem, EmbedRows)

}  // namespace infini::ops::cpu
