#include "launcher/lifecycle.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>

#include "runtime/error.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/processes.hpp"
#include "runtime/text/words.hpp"

namespace bugle::launcher {
namespace {

using namespace std::chrono_literals;

constexpr action::Terminate after_failure{SIGTERM, 2s};
constexpr action::Terminate at_once{SIGKILL, 0ms};

// Beyond the grace: for killed ranks to give back their memory, and for the news to arrive.
constexpr std::chrono::milliseconds time_to_answer = 20s;

// The hosts behind a lost one will never answer, so the wait is short.
constexpr action::Terminate after_loss{SIGTERM, 500ms};
constexpr std::chrono::milliseconds short_time_to_answer = 700ms;

int status_of(const wire::RankFailed& failure) {
  if (failure.cause == wire::Cause::signalled) return status::by_signal(failure.code);
  if (failure.cause == wire::Cause::unfinalized) return 1;
  return status::of_code(failure.code);
}

std::string describe(const wire::RankFailed& failure, const std::string& who) {
  switch (failure.cause) {
    case wire::Cause::exited:
      return fmt::format("{} exited with status {}", who, failure.code);
    case wire::Cause::signalled:
      return fmt::format("{} was killed by {}", who, os::describe_signal(failure.code));
    case wire::Cause::aborted:
      return fmt::format(
          "{} called MPI_Abort with code {}{}", who, failure.code,
          failure.detail.empty() || failure.detail == "N/A"
              ? ""
              : fmt::format(": {}", fmt::join(text::split(failure.detail, "\n"), " ")));
    case wire::Cause::unfinalized:
      return who + " exited after MPI_Init without calling MPI_Finalize";
    case wire::Cause::described:
      break;
  }
  return fmt::format("{}: {}", who, failure.detail);
}

}  // namespace

void Lifecycle::on_launch(const std::set<DaemonId>& daemons_with_ranks, std::uint32_t ranks) {
  running_.insert(daemons_with_ranks.begin(), daemons_with_ranks.end());
  ranks_alive_ += ranks;
}

void Lifecycle::on_spawn(JobId job, std::optional<Rank> awaited_by) {
  jobs_[job] = {true, awaited_by ? fmt::format("rank {} of its parent", *awaited_by) : "", ""};
}

std::string Lifecycle::name_rank(JobId job, Rank rank) const {
  const auto known = jobs_.find(job);
  const bool is_spawned = known != jobs_.end() && known->second.is_spawned;
  return fmt::format("rank {}{}", rank, is_spawned ? fmt::format(" of spawned job {}", job) : "");
}

// An MPI library aborts when it loses a peer, and can do so before that peer's death is reported.
// So an abort ends the job at once, but takes the blame only if no rank died by itself.
Actions Lifecycle::on(DaemonId daemon, const wire::RankFailed& failure) {
  auto message =
      describe(failure, name_rank(failure.job, failure.rank) + " on " + names_.at(daemon));
  if (on_death_ != OnDeath::end_job && wire::is_death(failure.cause) && !ending())
    return go_on_without(failure, message);
  const bool is_abort = failure.cause == wire::Cause::aborted;
  if (is_abort && !ending()) {
    abort_message_ = std::move(message);
    return end(status_of(failure), "", after_failure);
  }
  if (!is_abort && abort_message_) return shift_blame(status_of(failure), std::move(message));
  return end(status_of(failure), std::move(message), after_failure);
}

// MPI can make up only for a rank that it has lost, and only if some are left.
Actions Lifecycle::go_on_without(const wire::RankFailed& failure, const std::string& message) {
  const bool was_last = --ranks_alive_ == 0;
  const bool counts = was_last || !failure.is_missed || on_death_ == OnDeath::go_on_and_fail;
  if (counts && !status_at_end_) status_at_end_ = status_of(failure);
  if (was_last || !failure.is_missed) return {action::Say{message}};
  return {action::Say{message + "; the others go on"}, action::Announce{failure.job, failure.rank}};
}

Actions Lifecycle::on(DaemonId /*daemon*/, const wire::RankJoined& joined) {
  auto& job = jobs_[joined.job];
  if (job.waiter.empty()) job.waiter = fmt::format("rank {}", joined.rank);
  return end_for_absence(job);
}

Actions Lifecycle::on(DaemonId daemon, const wire::RankAbsent& absent) {
  auto& job = jobs_[absent.job];
  if (job.absentee.empty())
    job.absentee = name_rank(absent.job, absent.rank) + " on " + names_.at(daemon);
  return end_for_absence(job);
}

Actions Lifecycle::end_for_absence(const WireUp& job) {
  if (job.waiter.empty() || job.absentee.empty()) return {};
  return end(status_at_end_.value_or(1),
             fmt::format("{} exited without calling MPI_Init, where {} waits for it", job.absentee,
                         job.waiter),
             after_failure);
}

Actions Lifecycle::on(DaemonId daemon, const wire::HostFinished& finished) {
  if (timeout_ && !finished.interrupted.empty()) {
    interrupted_.push_back(
        fmt::format("{} on {}", text::format_ranges(finished.interrupted), names_.at(daemon)));
  }
  if (const auto one = running_.find(daemon); one != running_.end()) running_.erase(one);
  return running_.empty() ? finish() : Actions{};
}

Actions Lifecycle::on(DaemonId /*daemon*/, const wire::Lost& lost) {
  if (finished_) return {};
  running_.erase(lost.daemon);
  const bool is_first = !std::exchange(host_lost_, true);
  auto message = fmt::format("host {}: {}", names_.at(lost.daemon), lost.reason);
  if (!ending()) return end(status::runtime_failure, std::move(message), after_loss);
  auto actions =
      abort_message_ ? shift_blame(status::runtime_failure, std::move(message)) : Actions{};
  if (running_.empty()) {
    for (auto& action : finish()) actions.push_back(std::move(action));
  } else if (is_first) {
    actions.emplace_back(deadline());
  }
  return actions;
}

Actions Lifecycle::on(DaemonId /*daemon*/, const wire::Stop& /*stop*/) {
  return end(status::runtime_failure, "the standing daemons are being stopped", after_failure);
}

Actions Lifecycle::on_signal(int signal, int forwarded) {
  const bool is_second = std::exchange(signalled_, true);
  if (is_second || (ending() && status_ != status::by_signal(signal))) return terminate(at_once);
  return end_by_signal(signal, forwarded, "");
}

Actions Lifecycle::on_daemon_signal(DaemonId daemon, int signal, int forwarded) {
  if (signalled_) return {};
  return end_by_signal(
      signal, forwarded,
      fmt::format("the daemon on {} was sent {}", names_.at(daemon), os::describe_signal(signal)));
}

// A scheduler signals ranks, daemons and launcher alike, and the news comes in any order. If a
// rank's death by that signal came first, the others still get the whole grace.
Actions Lifecycle::end_by_signal(int signal, int forwarded, std::string message) {
  if (!ending()) return end(status::by_signal(signal), std::move(message), {forwarded, grace_});
  const bool is_cut_short = status_ == status::by_signal(signal) &&
                            terminated_.grace == after_failure.grace && grace_ > terminated_.grace;
  return is_cut_short ? terminate({SIGCONT, grace_}) : Actions{};
}

Actions Lifecycle::on_timeout(std::chrono::seconds limit, std::string findings) {
  if (ending() || finished_) return {};
  timeout_ = limit;
  findings_ = std::move(findings);
  return end(status::timed_out, "", after_failure);
}

// A reader that has seen enough, such as head, ends the job as it would any program.
Actions Lifecycle::on_output_error(int error, const std::string& destination) {
  if (error == EPIPE) return end(status::by_signal(SIGPIPE), "", after_failure);
  auto message = fmt::format("cannot write to {}: {}", destination, os::explain(error));
  // MPI_Abort(0) is no failure, but lost output is.
  if (status_ == 0) return shift_blame(status::runtime_failure, std::move(message));
  return end(status::runtime_failure, std::move(message), after_failure);
}

Actions Lifecycle::on_deadline() {
  std::vector<std::string> silent;
  for (const auto daemon : running_) silent.push_back(names_.at(daemon));
  auto actions = finish();
  if (!host_lost_ && !actions.empty()) {
    actions.insert(actions.begin(), action::Say{"gave up waiting for the ranks to end on " +
                                                text::list_some(silent)});
  }
  return actions;
}

Actions Lifecycle::on_own_failure(int status, const std::string& message) {
  running_.clear();
  return ending() ? finish() : end(status, message, at_once);
}

Actions Lifecycle::end(int status, std::string message, action::Terminate how) {
  if (ending()) return {};
  status_ = status;
  auto actions = terminate(how);
  if (!message.empty()) actions.insert(actions.begin(), action::Say{std::move(message)});
  return actions;
}

Actions Lifecycle::shift_blame(int status, std::string message) {
  abort_message_.reset();
  status_ = status;
  return {action::Say{std::move(message)}};
}

Actions Lifecycle::terminate(action::Terminate how) {
  if (running_.empty()) return finish();
  terminated_ = how;
  return {how, deadline()};
}

action::SetDeadline Lifecycle::deadline() const {
  const bool is_hurried = host_lost_ || terminated_.signal == SIGKILL;
  return {terminated_.grace + (is_hurried ? short_time_to_answer : time_to_answer)};
}

Actions Lifecycle::finish() {
  if (std::exchange(finished_, true)) return {};
  running_.clear();
  if (!status_) status_ = status_at_end_;
  if (abort_message_)
    return {action::Say{*std::exchange(abort_message_, std::nullopt)}, action::Finish{}};
  if (!timeout_) return {action::Finish{}};
  const auto state = interrupted_.empty() ? "no rank was running"
                                          : "ranks still running: " + text::list_some(interrupted_);
  return {action::Say{fmt::format("the time limit of {} s passed; {}{}", timeout_->count(), state,
                                  findings_)},
          action::Finish{}};
}

}  // namespace bugle::launcher
