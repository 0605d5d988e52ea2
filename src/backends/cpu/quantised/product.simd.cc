// The driver of quantised products. Threads first turn A into the micro-kernel's records, MC rows
// at a time. Then each task multiplies MC rows by NC columns, KC of k at a time.

#include "backends/cpu/quantised/product.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/ops/gemm/epilogue.h"
#include "backends/cpu/quantised/gather.h"
#include "backends/cpu/quantised/reader.h"
#include "backends/cpu/threads.h"

namespace infini::ops::cpu {
namespace {

/// None of these changes a bit of the result.
struct Blocking {
  std::int64_t mc;
  std::int64_t kc_blocks;
  std::int64_t nc_panels;
  /// How many rows are turned into records before any is multiplied.
  std::int64_t pass_rows;
  int threads;
};

int ThreadsWorthStartingFor(std::int64_t m, const QuantisedMatrix& b,
                            const QuantisedKernel& kernel) {
  // About five microseconds of work, twice the cost of starting the threads.
  const double multiply_adds_per_thread = kernel.make_records ? 1 << 20 : 1 << 18;
  // Reading a weight takes as long as this many multiply-adds.
  constexpr std::int64_t kMemoryCost = 12;
  return ThreadsFor(static_cast<double>(b.panels * kPanelColumns) *
                        static_cast<double>(b.blocks * kBlockSize) *
                        static_cast<double>(m + kMemoryCost),
                    multiply_adds_per_thread);
}

Blocking BlockingFor(std::int64_t m, const QuantisedMatrix& b, const QuantisedKernel& kernel) {
  // Decoding a block costs about as much as a row or two, and the rows' sums must stay in L1.
  constexpr std::int64_t kLargestMc = 64;
  constexpr std::int64_t kLargestNc = 256;
  constexpr std::int64_t kMostRecordBytes = std::int64_t{16} << 20U;
  constexpr std::int64_t kTasksPerThread = 8;
  constexpr std::int64_t kSuperblock = kSuperblockSize / kBlockSize;
  const int threads = ThreadsWorthStartingFor(m, b, kernel);
  const std::int64_t mc = m <= kLargestMc ? m : EvenPart(m, kLargestMc, 2);
  const std::int64_t block_bytes = mc * kernel.record_bytes;
  // Every panel reads the MC×KC records again, so they stay in L2.
  const std::int64_t kc_blocks =
      EvenPart(b.blocks, std::max(L2CacheBytes() / 4 / block_bytes, kSuperblock), kSuperblock);
  const std::int64_t pass_rows =
      std::min(m, std::max<std::int64_t>(kMostRecordBytes / (b.blocks * block_bytes), 1) * mc);
  const std::int64_t nc_panels = std::clamp<std::int64_t>(
      DivideRoundingUp(pass_rows, mc) * b.panels / (kTasksPerThread * threads), 1,
      std::min(b.panels, kLargestNc / kPanelColumns));
  return {mc, kc_blocks, nc_panels, pass_rows, threads};
}

/// Some rows of one batch.
class Pass {
 public:
  Pass(const QuantisedProduct& product, const Blocking& blocking, std::int64_t batch,
       std::int64_t top, void* records)
      : problem_(product.problem),
        b_(product.b),
        kernel_(product.kernel),
        blocking_(blocking),
        batch_(batch),
        top_(top),
        m_(std::min(blocking.pass_rows, problem_.m() - top)),
        records_(static_cast<std::byte*>(records)),
        epilogue_(problem_, top, 0) {
    epilogue_.MoveBy(InBatch(problem_.c), InBatch(problem_.y));
  }

  void MakeRecords() const {
    const std::int64_t count = m_ * b_.blocks;
    const int threads = ThreadsFor(static_cast<double>(count * kBlockSize), grain::kNorms);
    ParallelFor(count, threads, [&](std::int64_t begin, std::int64_t end) {
      VisitType(ModelTypes{}, problem_.a.dtype(), [&]<class T>(T) { MakeRecords<T>(begin, end); });
    });
  }

  void Multiply(const Scratch& sums) const {
    const std::int64_t across = DivideRoundingUp(b_.panels, blocking_.nc_panels);
    ParallelTasks(
        DivideRoundingUp(m_, blocking_.mc) * across, sums, [&](std::int64_t task, void* memory) {
          MultiplyRectangle(task / across * blocking_.mc, task % across * blocking_.nc_panels,
                            static_cast<float*>(memory));
        });
  }

 private:
  std::int64_t InBatch(const Tensor& tensor) const {
    return OffsetOf(tensor, batch_, problem_.batch_rank());
  }

  template <class T>
  void MakeRecords(std::int64_t begin, std::int64_t end) const {
    Matrix<const T> a = MatrixOf<const T>(problem_.a).From(top_, 0);
    a.data += InBatch(problem_.a);
    alignas(kCacheLineBytes) float blocks[kLanes<float> * kBlockSize] = {};
    while (begin < end) {
      const std::int64_t top = begin / (blocking_.mc * b_.blocks) * blocking_.mc;
      const std::int64_t rows = std::min(blocking_.mc, m_ - top);
      const std::int64_t first = begin - top * b_.blocks;
      const std::int64_t count = std::min({kLanes<float>, rows * b_.blocks - first, end - begin});
      void* const records = records_ + begin * kernel_.record_bytes;
      GatherBlocks(a.From(top, 0), rows, b_, first, count,
                   kernel_.make_records ? blocks : static_cast<float*>(records));
      if (kernel_.make_records) kernel_.make_records(blocks, count, records);
      begin += count;
    }
  }

  void MultiplyRectangle(std::int64_t top, std::int64_t left_panel, float* all_sums) const {
    const std::int64_t rows = std::min(blocking_.mc, m_ - top);
    const std::int64_t panels = std::min(blocking_.nc_panels, b_.panels - left_panel);
    const bool is_split = blocking_.kc_blocks < b_.blocks;
    // The same blocks of the next panel, or else enough to cover the latency of memory.
    const std::int64_t ahead = is_split ? b_.blocks : 384 / kVectorBytes;
    for (std::int64_t block = 0; block < b_.blocks; block += blocking_.kc_blocks) {
      const std::int64_t blocks = std::min(blocking_.kc_blocks, b_.blocks - block);
      const std::byte* const records =
          records_ + (top * b_.blocks + block * rows) * kernel_.record_bytes;
      for (std::int64_t panel = left_panel; panel < left_panel + panels; ++panel) {
        float* const sums = all_sums + (is_split ? panel - left_panel : 0) * rows * kPanelColumns;
        if (block == 0) std::memset(sums, 0, rows * kPanelColumns * sizeof(float));
        kernel_.multiply({&b_, panel, block, blocks, ahead}, records, rows, sums);
        if (block + blocks < b_.blocks) continue;
        const std::int64_t left = panel * kPanelColumns;
        epilogue_.Write({sums, kPanelColumns, rows, std::min(kPanelColumns, b_.n - left)}, top,
                        left);
      }
    }
  }

  const GemmProblem& problem_;
  const QuantisedMatrix& b_;
  const QuantisedKernel& kernel_;
  const Blocking& blocking_;
  std::int64_t batch_;
  std::int64_t top_;
  std::int64_t m_;
  std::byte* records_;
  Epilogue<float> epilogue_;
};

}  // namespace

template <>
void Run<kIsa>(const QuantisedProduct& product) {
  const GemmProblem& problem = product.problem;
  const std::int64_t record_bytes = product.kernel.record_bytes;
  const Blocking blocking = BlockingFor(problem.m(), product.b, product.kernel);
  const Scratch records(blocking.pass_rows * product.b.blocks * record_bytes);
  const Scratch sums(blocking.mc * blocking.nc_panels * kPanelColumns * kBytes<float>,
                     blocking.threads);
  for (std::int64_t batch = 0; batch < problem.batch_count(); ++batch) {
    for (std::int64_t top = 0; top < problem.m(); top += blocking.pass_rows) {
      const Pass pass(product, blocking, batch, top, records.Of());
      pass.MakeRecords();
      pass.Multiply(sums);
    }
  }
}

}  // namespace infini::ops::cpu
