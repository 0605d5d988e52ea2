#ifndef INFINI_OPS_BACKENDS_CPU_TEAM_LEDGER_H_
#define INFINI_OPS_BACKENDS_CPU_TEAM_LEDGER_H_

#include <algorithm>
#include <chrono>

namespace infini::ops::cpu {

/// The time that a thread has saved by forking, against doing the same work alone.
///
/// OpenMP's join waits for the whole team. On a busy machine that is a scheduler's time slice, for
/// a job of microseconds. So when such waits have eaten up the savings, jobs that are short beside
/// them run on one thread for a while.
class TeamLedger {
 public:
  using Clock = std::chrono::steady_clock;

  TeamLedger() noexcept = default;

  /// `saved` is the sum of the threads' working times, less the time from fork to join.
  void Record(Clock::duration saved, Clock::time_point now) {
    const Clock::duration loss = std::min(-saved, kLongestWait);
    balance_ = std::min(balance_ - loss, kMostCredit);
    if (balance_.count() >= 0) return;
    shortest_job_ = loss;
    const Clock::duration pause = -kPatience * balance_;
    // A shorter loss may be just the waking of threads that the last pause put to sleep.
    next_try_ = now + (loss < kShortestTimeSlice ? pause : BackOff(pause, now));
    balance_ = {};
  }

  /// The shortest job that is worth forking for.
  Clock::duration ShortestJob(Clock::time_point now) const {
    return now < next_try_ ? shortest_job_ : Clock::duration{};
  }

 private:
  /// Idle threads spin after each try, LLVM's for 200 ms, and crowd this one on a busy machine. So
  /// while tries keep failing, pauses grow until those threads sleep through most of one.
  Clock::duration BackOff(Clock::duration pause, Clock::time_point now) {
    const bool is_still_busy = now < last_back_off_ + 2 * pause_;
    pause_ = is_still_busy ? std::min(std::max(pause, 4 * pause_), kLongestPause) : pause;
    last_back_off_ = now;
    return pause_;
  }

  static constexpr Clock::duration kShortestTimeSlice = std::chrono::milliseconds(1);
  static constexpr Clock::duration kLongestPause = std::chrono::seconds(1);
  /// A few time slices: a longer wait is a stopped process, and says nothing about the next.
  static constexpr Clock::duration kLongestWait = std::chrono::milliseconds(10);
  /// Enough that an idle machine's hiccups change nothing.
  static constexpr Clock::duration kMostCredit = 2 * kLongestWait;
  /// Trying again costs at most one part in this many.
  static constexpr int kPatience = 24;

  Clock::duration balance_ = kMostCredit;
  Clock::duration shortest_job_{};
  Clock::time_point next_try_;
  Clock::duration pause_{};
  Clock::time_point last_back_off_;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_TEAM_LEDGER_H_
