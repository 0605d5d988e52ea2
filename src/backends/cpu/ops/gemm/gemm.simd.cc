// Chooses a path for a product, and shares its output among threads.

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/ops/gemm/axpy.h"
#include "backends/cpu/ops/gemm/blocked.h"
#include "backends/cpu/ops/gemm/dot.h"
#include "backends/cpu/ops/gemm/pack.h"
#include "backends/cpu/ops/gemm/panels.h"
#include "backends/cpu/ops/gemm/serial.h"
#include "backends/cpu/ops/gemm/small.h"
#include "backends/cpu/ops/gemm/split_k.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

using Dtypes =
    std::conditional_t<kIsa == Isa::kAvx512Bf16, DataTypeList<DataType::kBFloat16>, AllFloatTypes>;

/// One rectangle of y, in batches `begin` to `end`.
template <class Path>
void RunBatches(const GemmProblem& problem, const Plan& plan, typename Path::Part part,
                std::int64_t begin, std::int64_t end, void* scratch) {
  const Path path(part, plan, scratch);
  const std::size_t rank = problem.batch_rank();
  if (rank == 0) return path.Run();
  const auto offsets_of = [&](std::int64_t batch, std::int64_t origin) {
    const auto offset = [&](const Tensor& tensor) {
      return OffsetOf(tensor, batch, rank) - OffsetOf(tensor, origin, rank);
    };
    return typename Path::Part::Offsets{offset(problem.a), offset(problem.b), offset(problem.c),
                                        offset(problem.y)};
  };
  // Along the last batch dimension, a step needs no division.
  const auto step = offsets_of(1, 0);
  const std::int64_t run = Extent(problem.y, -3);
  part.MoveBy(offsets_of(begin, 0));
  for (std::int64_t batch = begin, within = begin % run;;) {
    path.Run();
    if (++batch == end) return;
    within = within + 1 < run ? within + 1 : 0;
    part.MoveBy(within > 0 ? step : offsets_of(batch, batch - 1));
  }
}

int ThreadsWorthStarting(const GemmProblem& problem) {
  // About five microseconds of work, twice the cost of starting the threads.
  constexpr double kMultiplyAddsPerThread = 24576 * kLanes<float>;
  // Reading B and writing y take at least as long as this many multiply-adds an element.
  constexpr std::int64_t kMemoryCost = 8;
  const double work =
      static_cast<double>(problem.batch_count() * RoundUp(problem.n(), kLanes<float>)) *
      static_cast<double>(problem.m() + kMemoryCost) *
      static_cast<double>(problem.k() + kMemoryCost);
  return ThreadsFor(work, kMultiplyAddsPerThread);
}

template <class Path>
void RunSubproblems(const GemmProblem& problem, const Plan& plan) {
  const int threads = ThreadsWorthStarting(problem);
  const std::int64_t batches = problem.batch_count();
  const BlockSize size =
      PartitionOutput(batches, {problem.m(), problem.n()}, Path::kUnit, Path::kLargest, threads);
  const typename Path::Part first{problem, 0, 0, size};
  const Scratch scratch(Path::ScratchBytes(first, plan), threads);
  if (size.rows == problem.m() && size.columns == problem.n()) {
    // The divisions below would take longer than a small product.
    return ParallelFor(batches, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
      RunBatches<Path>(problem, plan, first, begin, end, memory);
    });
  }
  const std::int64_t across = DivideRoundingUp(problem.n(), size.columns);
  const std::int64_t per_batch = DivideRoundingUp(problem.m(), size.rows) * across;
  ParallelFor(batches * per_batch, scratch,
              [&](std::int64_t begin, std::int64_t end, void* memory) {
                for (std::int64_t index = begin; index < end; ++index) {
                  const std::int64_t batch = index / per_batch;
                  const std::int64_t within = index % per_batch;
                  RunBatches<Path>(
                      problem, plan,
                      {problem, within / across * size.rows, within % across * size.columns, size},
                      batch, batch + 1, memory);
                }
              });
}

/// If B is packed, its elements are `Stored`.
template <class F, class T, class B, class Stored>
void RunOnPanels(const GemmProblem& problem, const Plan& plan) {
  if (plan.packed_b && problem.m() <= kMostPanelRows) {
    return RunSubproblems<PanelsProduct<F, T, B, Stored>>(problem, plan);
  }
  RunSubproblems<BlockedProduct<F, T, B, Stored>>(problem, plan);
}

template <class T, class B = T>
void RunBestPath(const GemmProblem& problem, const FloatPanels* packed_b) {
  using F = FactorOf<T>;
  // A dot product shorter than this spends most of its time adding up lanes.
  constexpr std::int64_t kShortestDot = 4 * kLanes<T>;
  // With more rows than this, copying B and running tiles measures faster.
  constexpr std::int64_t kMostDotRows = 20;
  const auto b = MatrixOf<const B>(problem.b);
  const std::int64_t m = problem.m();
  const std::int64_t k = problem.k();
  const Plan plan = Plan::For<F, B>(problem, packed_b);
  if (!plan.packed_b && b.row_stride == 1 && m <= kMostDotRows && k >= kShortestDot) {
    return RunSubproblems<DotProduct<F, T, B>>(problem, plan);
  }
  if (!plan.packed_b && b.column_stride == 1 && m <= kFewRows && !plan.is_small) {
    if (const std::int64_t splits = SplitCount<B>(problem); splits > 1) {
      return RunSplitK<T, B>(problem, splits, ThreadsWorthStarting(problem));
    }
    return RunSubproblems<AxpyProduct<T, B>>(problem, plan);
  }
  if constexpr (!kIsHalf<B>) {
    if (SmallProduct<T>::Takes(problem, plan))
      return RunSubproblems<SmallProduct<T>>(problem, plan);
  }
  if constexpr (kIsa == Isa::kAvx512 && !kIsHalf<T> && std::is_same_v<B, BFloat16>) {
    if (packed_b && packed_b->step_depth == 2)
      return RunOnPanels<F, T, B, HalfOfPair>(problem, plan);
  }
  RunOnPanels<F, T, B, Packed<F, B>>(problem, plan);
}

/// A weight stored [N, K] needs no copy if it is the A of a narrow product. That pays when the rows
/// about fill whole micro-tiles' widths.
template <class T>
bool IsBetterNarrow(const GemmProblem& problem) {
  // The output is then scattered, which only a long k hides.
  constexpr std::int64_t kShortestK = 512;
  const std::int64_t m = problem.m();
  return !kIsHalf<T> && problem.k() >= kShortestK && problem.b.stride(-2) == 1 &&
         m <= kNarrowColumns && problem.n() > kNarrowColumns && 8 * m >= 7 * RoundUp(m, kNr<T>);
}

/// The kernels want few rows rather than few columns, and otherwise the rows of y contiguous.
template <class T>
bool IsBetterTransposed(const GemmProblem& problem) {
  constexpr std::int64_t kFew = 16;
  if (problem.opaque_b) return false;
  if (IsBetterNarrow<T>(problem)) return true;
  const bool few_rows = problem.m() <= kFew;
  const bool few_columns = problem.n() <= kFew;
  if (few_rows != few_columns && problem.k() > kFew) return few_columns;
  return problem.y.stride(-2) == 1 && problem.y.stride(-1) != 1;
}

/// Calls `visit(path, whole, plan)`, where `path` is the type of the blocked path.
template <class Visit>
auto VisitSerial(const GemmProblem& problem, const FloatPanels& b, const Visit& visit) {
  return VisitType(Dtypes{}, problem.a.dtype(), [&]<class T>(T) {
    using F = FactorOf<T>;
    const Subproblem<T> whole(problem, 0, 0, {problem.m(), problem.n()});
    return visit(std::type_identity<BlockedProduct<F, T>>{}, whole, Plan::For<F, T>(problem, &b));
  });
}

}  // namespace

std::int64_t INFINI_OPS_ISA::SerialScratchBytes(const GemmProblem& problem, const FloatPanels& b) {
  return VisitSerial(problem, b, [](auto path, const auto& whole, const Plan& plan) {
    return decltype(path)::type::ScratchBytes(whole, plan);
  });
}

void INFINI_OPS_ISA::MultiplySerially(const GemmProblem& problem, const FloatPanels& b,
                                      void* scratch) {
  VisitSerial(problem, b, [&](auto path, const auto& whole, const Plan& plan) {
    typename decltype(path)::type(whole, plan, scratch).Run();
  });
}

template <>
void Run<kIsa>(const FloatProduct& product) {
  const GemmProblem& problem = product.problem;
  VisitType(Dtypes{}, problem.a.dtype(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, float>) {
      if (ReducedFloatTypes::Contains(problem.b.dtype())) {
        return VisitType(ReducedFloatTypes{}, problem.b.dtype(),
                         [&]<class B>(B) { RunBestPath<T, B>(problem, product.packed_b); });
      }
    }
    if (IsBetterTransposed<T>(problem)) return RunBestPath<T>(problem.Transpose(), nullptr);
    RunBestPath<T>(problem, product.packed_b);
  });
}

template <>
void Run<kIsa>(const FloatPacking& problem) {
  VisitType(Dtypes{}, problem.b.dtype(),
            [&]<class T>(T) { PackPanels<FactorOf<T>, T>(problem.b, problem.panels); });
}

}  // namespace infini::ops::cpu
