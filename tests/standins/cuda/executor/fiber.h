#ifndef INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_FIBER_H_
#define INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_FIBER_H_

#include <ucontext.h>

#include <cstddef>
#include <span>

namespace standin {

// A function that can be paused, on a stack of its own. A switch makes no system call, as
// `swapcontext` does: a kernel that shuffles switches millions of times.
class Fiber {
 public:
  // Stands for the caller's own stack.
  Fiber() = default;
  // `entry` must never return.
  Fiber(void (*entry)(), std::span<std::byte> stack);

  // Pauses this fiber, which is running, until another one switches to it.
  void SwitchTo(Fiber& next);

 private:
  [[noreturn, gnu::noinline]] void Resume();

  void* paused_[5] = {};  // As `__builtin_setjmp` wants it.
  bool started_ = true;
  ucontext_t start_ = {};
};

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_CUDA_EXECUTOR_FIBER_H_
