#include "launcher/lifecycle.hpp"

#include <gmock/gmock.h>

#include <cerrno>
#include <csignal>

#include "runtime/text/words.hpp"
#include "tests/runtime/job/generators.hpp"

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using tests::any_between;
using tests::any_of;
using wire::Cause;

// A job on hosts a, b and c beside an idle one, and all that its lifecycle has asked for.
struct Story {
  explicit Story(bool launched = true) {
    if (launched) lifecycle.on_launch({0, 1, 2});
  }

  void perform(const Actions& actions) {
    for (const auto& each : actions) {
      if (const auto* say = std::get_if<action::Say>(&each)) said.push_back(say->text);
      if (const auto* how = std::get_if<action::Terminate>(&each)) terminations.push_back(*how);
      if (const auto* set = std::get_if<action::SetDeadline>(&each)) deadline = set->delay;
      if (std::holds_alternative<action::Finish>(each)) ++finishes;
    }
  }

  template <class Message>
  void hear(DaemonId daemon, const Message& message) {
    perform(lifecycle.on(daemon, message));
  }

  // Rank N + 4 is on daemon N.
  void fail(DaemonId daemon, Cause cause, int code, const std::string& detail = "") {
    hear(daemon, wire::RankFailed{0, daemon + 4, cause, code, detail});
  }

  void lose(DaemonId daemon) { hear(root_daemon, wire::Lost{daemon, "ssh ended"}); }
  void signal(int number) { perform(lifecycle.on_signal(number, number)); }

  void finish(std::initializer_list<DaemonId> daemons = {0, 1, 2}) {
    for (const auto daemon : daemons) hear(daemon, wire::HostFinished{});
  }

  Lifecycle lifecycle{{"a", "b", "c", "idle"}, 30s};
  std::vector<std::string> said;
  std::vector<action::Terminate> terminations;
  std::chrono::milliseconds deadline{};
  int finishes = 0;
};

void expect_end(const Story& job, int status, const std::vector<std::string>& messages) {
  EXPECT_EQ(job.finishes, 1);
  EXPECT_EQ(job.lifecycle.status(), status);
  EXPECT_EQ(job.said, messages);
}

TEST(Lifecycle, WaitsForASpawnedJobAndTakesItsFailure) {
  Story job;
  job.lifecycle.on_launch({1});
  job.lifecycle.on_spawn(2, 0);
  job.finish();
  EXPECT_EQ(job.finishes, 0);
  job.hear(1, wire::RankAbsent{2, 3});
  job.finish({1});
  expect_end(job, 1,
             {"rank 3 of spawned job 2 on b exited without calling MPI_Init, where rank 0 of its "
              "parent waits for it"});
}

int status_after_deaths(OnDeath on_death, std::uint32_t deaths, bool in_mpi) {
  Story job(false);
  job.lifecycle = {{"a", "b", "c"}, 30s, on_death};
  job.lifecycle.on_launch({0, 1, 2}, 3);
  for (DaemonId daemon = 0; daemon < deaths; ++daemon) {
    job.hear(daemon, wire::RankFailed{0, daemon, Cause::signalled, SIGKILL, "", in_mpi});
  }
  job.finish();
  EXPECT_THAT(job.terminations, IsEmpty());
  EXPECT_EQ(job.said.size(), deaths);
  return job.lifecycle.status();
}

TEST(Lifecycle, ForgivesOnlyADeathThatMpiOutlives) {
  EXPECT_EQ(status_after_deaths(OnDeath::go_on, 2, true), 0);
  EXPECT_EQ(status_after_deaths(OnDeath::go_on, 3, true), 137);
  EXPECT_EQ(status_after_deaths(OnDeath::go_on, 1, false), 137);
  EXPECT_EQ(status_after_deaths(OnDeath::go_on_and_fail, 1, true), 137);
}

TEST(Lifecycle, DoesNotWaitForHostsThatAreLostWhileTheJobEnds) {
  Story job;
  job.signal(SIGTERM);
  job.lose(1);
  EXPECT_LT(job.deadline, 31s);
  job.lose(2);
  job.finish({0});
  expect_end(job, 143, {});
}

TEST(Lifecycle, BlamesALostHostForTheAbortThatItCaused) {
  Story job;
  job.fail(0, Cause::aborted, 15);
  job.lose(1);
  job.finish({0, 2});
  expect_end(job, 125, {"host b: ssh ended"});
}

TEST(Lifecycle, DoesNotLetAnAbortWithZeroHideLostOutput) {
  Story job;
  job.fail(0, Cause::aborted, 0);
  job.perform(job.lifecycle.on_output_error(ENOSPC, "log"));
  job.finish();
  expect_end(job, 125, {"cannot write to log: No space left on device"});
}

TEST(Lifecycle, KeepsTheGraceWhenASchedulerSignalsEveryone) {
  Story job;
  job.fail(1, Cause::signalled, SIGTERM);
  job.perform(job.lifecycle.on_daemon_signal(2, SIGTERM, SIGTERM));
  job.signal(SIGTERM);
  EXPECT_THAT(job.terminations, ElementsAre(FieldsAre(SIGTERM, 2s), FieldsAre(SIGCONT, 30s)));
  job.finish();
  EXPECT_EQ(job.lifecycle.status(), 143);
}

TEST(Lifecycle, SucceedsQuietlyOnceEveryHostWithRanksHasFinished) {
  Story job;
  job.hear(0, wire::RankJoined{});
  job.finish({2, 0});
  EXPECT_EQ(job.finishes, 0);
  job.finish({1});
  expect_end(job, 0, {});
  EXPECT_THAT(job.terminations, IsEmpty());
}

TEST(Lifecycle, GivesEachCauseItsStatusAndOneMessage) {
  const std::vector<std::tuple<Cause, int, std::string, int, std::string>> causes{
      {Cause::exited, 5, "", 5, " exited with status 5"},
      {Cause::signalled, SIGSEGV, "", 139, " was killed by SIGSEGV (Segmentation fault)"},
      {Cause::aborted, 42, "", 42, " called MPI_Abort with code 42"},
      {Cause::aborted, -1, "N/A", 255, " called MPI_Abort with code -1"},
      {Cause::aborted, 256, "two\nlines\n", 1, " called MPI_Abort with code 256: two lines"},
      {Cause::aborted, 0, "", 0, " called MPI_Abort with code 0"},
      {Cause::unfinalized, 0, "", 1, " exited after MPI_Init without calling MPI_Finalize"},
      {Cause::described, 127, "no such program", 127, ": no such program"}};
  for (const auto& [cause, code, detail, status, message] : causes) {
    Story job;
    job.fail(1, cause, code, detail);
    EXPECT_THAT(job.terminations, ElementsAre(FieldsAre(SIGTERM, 2s)));
    EXPECT_EQ(job.finishes, 0);
    job.finish();
    expect_end(job, status, {"rank 5 on b" + message});
  }
}

TEST(Lifecycle, BlamesOnlyTheFirstCause) {
  Story job;
  job.fail(1, Cause::exited, 5);
  job.fail(0, Cause::signalled, SIGSEGV);
  job.fail(0, Cause::aborted, 9);
  job.perform(job.lifecycle.on_timeout(3s));
  job.lose(2);
  job.finish({0, 1});
  expect_end(job, 5, {"rank 5 on b exited with status 5"});
  EXPECT_EQ(job.terminations.size(), 1U);
}

TEST(Lifecycle, BlamesARankThatDiedByItselfAndNotThePeerThatAborted) {
  Story job;
  job.fail(0, Cause::aborted, 15);
  job.fail(1, Cause::exited, 5);
  job.fail(2, Cause::exited, 6);
  job.finish();
  expect_end(job, 5, {"rank 5 on b exited with status 5"});
}

TEST(Lifecycle, BlamesTheFirstOfSeveralAborts) {
  Story job;
  job.fail(0, Cause::aborted, 42);
  job.fail(1, Cause::aborted, 1);
  job.finish();
  expect_end(job, 42, {"rank 4 on a called MPI_Abort with code 42"});
}

TEST(Lifecycle, FailsWhereOneRankWaitsForAnotherThatHasLeft) {
  for (const bool joins_first : {true, false}) {
    Story job;
    if (joins_first) job.hear(0, wire::RankJoined{0, 4});
    job.hear(1, wire::RankAbsent{0, 5});
    EXPECT_EQ(job.lifecycle.ending(), joins_first);
    job.hear(2, wire::RankJoined{0, 4});
    job.finish();
    expect_end(job, 1, {"rank 5 on b exited without calling MPI_Init, where rank 4 waits for it"});
  }
}

TEST(Lifecycle, PassesOnASignalWithItsGraceAndKillsOnTheSecond) {
  Story job;
  job.perform(job.lifecycle.on_signal(SIGINT, SIGTERM));
  EXPECT_GT(job.deadline, 30s);
  job.fail(1, Cause::signalled, SIGTERM);
  job.signal(SIGHUP);
  EXPECT_LT(job.deadline, 5s);
  EXPECT_THAT(job.terminations, ElementsAre(FieldsAre(SIGTERM, 30s), FieldsAre(SIGKILL, 0s)));
  job.finish();
  expect_end(job, 130, {});
  EXPECT_TRUE(job.lifecycle.impatient());
}

TEST(Lifecycle, SaysWhichRanksOutranTheTimeLimit) {
  Story job;
  job.perform(job.lifecycle.on_timeout(3s));
  job.hear(0, wire::HostFinished{0, {0, 1, 2}});
  job.hear(1, wire::HostFinished{});
  job.hear(2, wire::HostFinished{0, {7}});
  expect_end(job, 124, {"the time limit of 3 s passed; ranks still running: 0-2 on a, 7 on c"});
}

TEST(Lifecycle, IgnoresATimeLimitThatPassesAfterSuccess) {
  Story job;
  job.finish();
  job.perform(job.lifecycle.on_timeout(3s));
  expect_end(job, 0, {});
}

TEST(Lifecycle, WaitsOnlyBrieflyOnceAHostIsLost) {
  for (const DaemonId lost : {1, 3}) {
    Story job;
    job.lose(lost);
    job.lose(2);
    EXPECT_EQ(job.terminations.size(), 1U);
    EXPECT_LE(job.deadline, 2s);
    job.perform(job.lifecycle.on_deadline());
    expect_end(job, 125, {lost == 1 ? "host b: ssh ended" : "host idle: ssh ended"});
  }
}

TEST(Lifecycle, EndsAtOnceBeforeTheLaunch) {
  Story refused(false);
  refused.lose(1);
  expect_end(refused, 125, {"host b: ssh ended"});
  Story signalled(false);
  signalled.signal(SIGTERM);
  expect_end(signalled, 143, {});
  EXPECT_THAT(refused.terminations, IsEmpty());
  EXPECT_THAT(signalled.terminations, IsEmpty());
}

TEST(Lifecycle, NamesTheHostsThatMissTheDeadline) {
  Story job;
  job.signal(SIGTERM);
  job.finish({1});
  job.perform(job.lifecycle.on_deadline());
  expect_end(job, 143, {"gave up waiting for the ranks to end on a, c"});
}

TEST(Lifecycle, EndsQuietlyWhenTheReaderLeaves) {
  Story job;
  job.perform(job.lifecycle.on_output_error(EPIPE, "standard output"));
  job.finish();
  expect_end(job, 141, {});
}

TEST(Lifecycle, FailsWhenEvenTheLastOutputCannotBeWritten) {
  Story job;
  job.finish();
  job.perform(job.lifecycle.on_output_error(ENOSPC, "log"));
  EXPECT_EQ(job.lifecycle.status(), 125);
  EXPECT_THAT(job.said, ElementsAre(HasSubstr("cannot write to log: No space left")));
}

TEST(Lifecycle, WaitsForNobodyAfterItsOwnFailure) {
  Story job;
  job.perform(job.lifecycle.on_own_failure(2, "bad file"));
  expect_end(job, 2, {"bad file"});
}

void suffer_any_failure(Story& job) {
  const auto daemon = any_between(0, 2);
  switch (any_between(0, 6)) {
    case 0:
      return job.lose(any_between(1, 3));
    case 1:
      return job.signal(SIGTERM);
    case 2:
      return job.perform(job.lifecycle.on_timeout(3s));
    case 3:
      return job.perform(job.lifecycle.on_output_error(any_of({EPIPE, ENOSPC}), "log"));
    case 4:
      job.hear(daemon, wire::RankJoined{});
      return job.hear(daemon, wire::RankAbsent{});
    case 5:
      return job.fail(daemon, Cause::aborted, any_of({1, -1, 256, -512}));
    default:
      return job.fail(daemon, any_of({Cause::exited, Cause::signalled, Cause::unfinalized}), 9);
  }
}

TEST(Lifecycle, FinishesOnceInAnyOrderOfEventsAndNeverHidesAFailure) {
  EXPECT_TRUE(rc::check([] {
    Story job;
    bool failed = false;
    for (auto events = any_between(0, 12); events > 0 && job.finishes == 0; --events) {
      if (tests::one_in(3)) {
        suffer_any_failure(job);
        failed = true;
      } else {
        job.finish({any_between(0, 2)});
      }
    }
    RC_ASSERT(job.said.size() <= 1U);
    // After a failure the hosts may all be silent, so there must be a deadline to end the wait.
    if (job.deadline > 0s) job.perform(job.lifecycle.on_deadline());
    if (!failed) job.finish();
    RC_ASSERT(job.finishes == 1);
    RC_ASSERT((job.lifecycle.status() != 0) == failed);

    suffer_any_failure(job);
    job.finish();
    RC_ASSERT(job.finishes == 1);
    RC_ASSERT(!failed || job.lifecycle.status() != 0);
  }));
}

TEST(ListSome, CountsWhatItLeavesOut) {
  EXPECT_EQ(text::list_some({"a", "b"}), "a, b");
  EXPECT_EQ(text::list_some(std::vector<std::string>(100, "h")),
            "h, h, h, h, h, h, h, h, h, h, h, h and 88 more");
}

}  // namespace
}  // namespace bugle::launcher
