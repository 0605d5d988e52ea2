// When a busy machine makes short jobs run on one thread. The clock is the test's own.

#include "backends/cpu/team_ledger.h"

#include <gtest/gtest.h>

#include <chrono>

namespace infini::ops {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using Clock = cpu::TeamLedger::Clock;

class TeamLedger : public testing::Test {
 protected:
  /// The time of `count` jobs, which two threads do in half of `job` and then `wait(index)`.
  template <class Wait>
  Clock::duration TimeOf(int count, Clock::duration job, const Wait& wait) {
    const Clock::time_point start = now;
    for (int index = 0; index < count; ++index) {
      const bool forks = job >= ledger.ShortestJob(now);
      const Clock::duration time = forks ? job / 2 + wait(index) : job;
      now += time;
      if (forks) ledger.Record(job - time, now);
    }
    return now - start;
  }

  static Clock::duration TimeSlice(int /*index*/) { return milliseconds(4); }
  static Clock::duration NoWait(int /*index*/) { return {}; }

  cpu::TeamLedger ledger;
  Clock::time_point now;
};

TEST_F(TeamLedger, ShortJobsOnABusyMachineTakeAboutTheirOneThreadTime) {
  constexpr microseconds kJob{50};
  EXPECT_LT(TimeOf(20000, kJob, TimeSlice), 22000 * kJob);
}

TEST_F(TeamLedger, LongJobsKeepTheirThreadsMeanwhile) {
  TimeOf(100, microseconds(50), TimeSlice);
  EXPECT_GT(ledger.ShortestJob(now), microseconds(50));
  EXPECT_LT(ledger.ShortestJob(now), milliseconds(20));
}

TEST_F(TeamLedger, ThreadsReturnSoonAfterAShortBusySpell) {
  TimeOf(100, microseconds(50), TimeSlice);
  now += milliseconds(250);
  EXPECT_EQ(TimeOf(1000, microseconds(50), NoWait), milliseconds(25));
}

TEST_F(TeamLedger, AMachineThatStaysBusyIsTriedOnceASecond) {
  TimeOf(40000, microseconds(50), TimeSlice);
  int tries = 0;
  TimeOf(100000, microseconds(50), [&](int index) {
    ++tries;
    return TimeSlice(index);
  });
  EXPECT_EQ(tries, 5);
}

TEST_F(TeamLedger, WakingTheThreadsAfterALongBusySpellDoesNotProlongIt) {
  TimeOf(40000, microseconds(50), TimeSlice);
  now += milliseconds(1000);
  TimeOf(100, microseconds(50), [](int index) { return microseconds(index == 0 ? 100 : 0); });
  EXPECT_EQ(TimeOf(1000, microseconds(50), NoWait), milliseconds(25));
}

TEST_F(TeamLedger, AHiccupOrAStoppedProcessChangesNothing) {
  const auto rare = [](int index) { return milliseconds(index % 1000 == 0 ? 500 : 0); };
  EXPECT_EQ(TimeOf(3000, microseconds(50), rare), milliseconds(1575));
}

}  // namespace
}  // namespace infini::ops
