#include "cuda/executor/executor.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <utility>
#include <vector>

#include "common/call.h"
#include "common/immortal.h"
#include "cuda/executor/access_checks.h"
#include "cuda/executor/fiber.h"

namespace standin {

Index threadIdx, blockIdx, blockDim, gridDim;
int warpSize;

namespace {

// Not a power of two, or the tops of all stacks would compete for the same cache lines.
constexpr std::size_t kStackBytes = 200'000;
constexpr std::uint64_t kAbsentLane = ~std::uint64_t{0};

struct Stacks {
  std::byte of_fiber[kMostThreads][kStackBytes];
};

// A barrier for the threads of a warp or a block. Those that have finished no longer count.
struct Barrier {
  int members = 0;
  std::vector<Fiber*> waiting;
  // Each time that it opens, what a warp's lanes have offered is delivered.
  std::vector<std::uint64_t> offered;
  std::vector<std::uint64_t> delivered;
};

// A fiber takes one thread after another, and a further fiber is needed only when that thread has
// to wait. So a kernel without barriers is a plain loop on a single fiber.
class Scheduler {
 public:
  void RunBlock(const Kernel& kernel) {
    kernel_ = &kernel;
    threads_ = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
    next_thread_ = 0;
    block_.members = threads_;
    warps_.resize((threads_ + warpSize - 1) / warpSize);
    for (int i = 0; i < std::ssize(warps_); ++i) {
      warps_[i].members = std::min(warpSize, threads_ - i * warpSize);
      warps_[i].offered.assign(warpSize, kAbsentLane);
    }

    running_ = &host_;
    Yield();
    // The fibers are stuck in the middle of the kernel: start afresh.
    if (!fault_.empty()) Refuse(std::exchange(*this, {}).fault_);
  }

  int Lane() const { return thread_ & (warpSize - 1); }

  void SyncBlock() { Wait(block_); }

  std::uint64_t ExchangeInWarp(std::uint64_t bits, int source) {
    Barrier& warp = WarpOf(thread_);
    warp.offered[Lane()] = bits;
    Wait(warp);
    return warp.delivered[source];
  }

  void Trap(const std::string& reason) {
    fault_ = reason + " (thread " + std::to_string(thread_) + ")";
    running_->SwitchTo(host_);
  }

 private:
  static void FiberEntry() {
    for (Scheduler& self = Immortal<Scheduler>();; self.Yield()) {
      while (self.next_thread_ < self.threads_) self.RunThread(self.next_thread_++);
      self.idle_.push_back(self.running_);
    }
  }

  Barrier& WarpOf(int thread) { return warps_[thread >> std::countr_zero(unsigned(warpSize))]; }

  void RunThread(int thread) {
    thread_ = thread;
    const unsigned row = thread / blockDim.x;
    threadIdx = {thread % blockDim.x, row % blockDim.y, row / blockDim.y};
    kernel_->thread();
    for (Barrier* barrier : {&WarpOf(thread), &block_}) {
      --barrier->members;
      OpenIfFull(*barrier);
    }
  }

  void Wait(Barrier& barrier) {
    const int thread = thread_;
    const Index index = threadIdx;
    barrier.waiting.push_back(running_);
    OpenIfFull(barrier);
    Yield();
    thread_ = thread;
    threadIdx = index;
  }

  void OpenIfFull(Barrier& barrier) {
    if (std::ssize(barrier.waiting) < barrier.members) return;
    // Last in, first out: a warp runs as far ahead of the others as barriers let it.
    ready_.insert(ready_.end(), barrier.waiting.rbegin(), barrier.waiting.rend());
    barrier.waiting.clear();
    barrier.delivered = barrier.offered;
    std::ranges::fill(barrier.offered, kAbsentLane);
  }

  void Yield() {
    Fiber* paused = std::exchange(running_, NextFiber());
    if (paused != running_) paused->SwitchTo(*running_);
  }

  Fiber* NextFiber() {
    if (!ready_.empty()) return TakeLast(ready_);
    if (next_thread_ < threads_) {
      if (!idle_.empty()) return TakeLast(idle_);
      return &fibers_.emplace_back(FiberEntry, Immortal<Stacks>().of_fiber[fibers_.size()]);
    }
    if (block_.members > 0) {
      fault_ = "deadlock: threads wait at a barrier or shuffle that the others don't reach";
    }
    return &host_;
  }

  static Fiber* TakeLast(std::vector<Fiber*>& fibers) {
    Fiber* last = fibers.back();
    fibers.pop_back();
    return last;
  }

  Fiber host_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  std::vector<Fiber*> ready_;
  Fiber* running_ = nullptr;

  const Kernel* kernel_ = nullptr;
  int threads_ = 0;
  int next_thread_ = 0;
  int thread_ = 0;
  Barrier block_;
  std::vector<Barrier> warps_;
  std::string fault_;
};

// For a call from a kernel into the scheduler, which lives in host memory.
struct Unchecked {
  Unchecked() { SetAccessChecks(false); }
  ~Unchecked() { SetAccessChecks(true); }
};

int launch_bound;
Warp warp_rules;

}  // namespace

void Execute(const Kernel& kernel) {
  gridDim = kernel.grid;
  blockDim = kernel.block;
  warp_rules = kernel.warp;
  warpSize = kernel.warp.size;
  launch_bound = kernel.threads_without_launch_bounds;
  ResetAccessChecks(&Immortal<Stacks>(), sizeof(Stacks));

  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        Immortal<Scheduler>().RunBlock(kernel);
        // Only a kernel that has run has told its bound.
        Require(std::cmp_less_equal(threads, launch_bound), "a block of ", threads,
                " threads exceeds the launch bound of ", launch_bound);
      }
    }
  }
}

int Lane() { return Immortal<Scheduler>().Lane(); }

void DeclareLaunchBounds(int most_threads, int /*least_blocks*/) { launch_bound = most_threads; }

void SyncBlock() {
  const Unchecked scope;
  Immortal<Scheduler>().SyncBlock();
}

std::uint64_t ExchangeInWarp(std::uint64_t mask, std::uint64_t bits, int width, int source) {
  const Unchecked scope;
  if (width > warp_rules.widest_shuffle) Trap("a shuffle is wider than is known to work");
  if ((mask >> Lane() % warp_rules.mask_bits & 1U) == 0) Trap("a shuffle's mask lacks this lane");
  if (source < 0 || (source ^ Lane()) >= width) source = Lane();
  return Immortal<Scheduler>().ExchangeInWarp(bits, source);
}

void Trap(const std::string& reason) { Immortal<Scheduler>().Trap(reason); }

}  // namespace standin
