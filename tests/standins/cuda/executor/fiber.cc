#include "cuda/executor/fiber.h"

#include <cstdlib>

namespace standin {

Fiber::Fiber(void (*entry)(), std::span<std::byte> stack) : started_(false) {
  getcontext(&start_);
  start_.uc_stack.ss_sp = stack.data();
  start_.uc_stack.ss_size = stack.size();
  start_.uc_link = nullptr;
  makecontext(&start_, entry, 0);
}

void Fiber::SwitchTo(Fiber& next) {
  if (__builtin_setjmp(paused_) == 0) next.Resume();
}

void Fiber::Resume() {
  if (started_) __builtin_longjmp(paused_, 1);
  started_ = true;
  setcontext(&start_);
  std::abort();
}

}  // namespace standin
