#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "runtime/wire/messages.hpp"

namespace bugle::launcher {

namespace action {
struct Say {
  std::string text;
};
struct Terminate {
  int signal;
  std::chrono::milliseconds grace;
};
// To the other ranks, which go on without it.
struct Announce {
  JobId job;
  Rank rank;
};
// Answered by Lifecycle::on_deadline. It replaces any earlier one.
struct SetDeadline {
  std::chrono::milliseconds delay;
};
// The hosts have nothing more to say.
struct Finish {};
}  // namespace action

using Action = std::variant<action::Say, action::Terminate, action::Announce, action::SetDeadline,
                            action::Finish>;
using Actions = std::vector<Action>;

// Decides what each event means for a job and those that it spawns, and their one exit status. It
// does no I/O. The first cause to end them gives the status and the one message; what follows from
// it is not news.
class Lifecycle {
 public:
  // `grace` is what ranks get to save their work after a signal to the launcher.
  Lifecycle(std::vector<std::string> daemon_names, std::chrono::milliseconds grace,
            OnDeath on_death = OnDeath::end_job)
      : names_(std::move(daemon_names)), grace_(grace), on_death_(on_death) {}

  void know_hosts(std::vector<std::string> daemon_names) { names_ = std::move(daemon_names); }

  void on_launch(const std::set<DaemonId>& daemons_with_ranks, std::uint32_t ranks = 0);
  void on_spawn(JobId job, std::optional<Rank> awaited_by);
  void forget(JobId job) { jobs_.erase(job); }

  Actions on(DaemonId daemon, const wire::RankFailed& failure);
  Actions on(DaemonId daemon, const wire::RankJoined& joined);
  Actions on(DaemonId daemon, const wire::RankAbsent& absent);
  Actions on(DaemonId daemon, const wire::HostFinished& finished);
  Actions on(DaemonId daemon, const wire::Lost& lost);
  Actions on(DaemonId daemon, const wire::Stop& stop);

  Actions on_daemon_signal(DaemonId daemon, int signal, int forwarded);

  // The ranks get `forwarded`, which differs from `signal` where they would ignore that.
  Actions on_signal(int signal, int forwarded);
  Actions on_timeout(std::chrono::seconds limit, std::string findings = "");
  Actions on_output_error(int error, const std::string& destination);
  Actions on_deadline();

  // The launcher cannot go on, so there is nobody to wait for the hosts.
  Actions on_own_failure(int status, const std::string& message);

  int status() const { return status_.value_or(0); }
  bool ending() const { return status_.has_value(); }
  bool finished() const { return finished_; }

  // Whether the user wants it over with, even at the cost of output that nobody reads.
  bool impatient() const { return signalled_ || timeout_.has_value(); }

 private:
  struct WireUp {
    bool is_spawned = false;
    std::string waiter;  // a rank that waits for all to call MPI_Init
    std::string absentee;
  };

  std::string name_rank(JobId job, Rank rank) const;
  Actions go_on_without(const wire::RankFailed& failure, const std::string& message);
  Actions end(int status, std::string message, action::Terminate how);
  Actions end_for_absence(const WireUp& job);
  Actions end_by_signal(int signal, int forwarded, std::string message);
  Actions shift_blame(int status, std::string message);
  Actions terminate(action::Terminate how);
  action::SetDeadline deadline() const;
  Actions finish();

  std::vector<std::string> names_;
  std::chrono::milliseconds grace_;
  OnDeath on_death_;
  std::multiset<DaemonId> running_;  // once for each job
  std::map<JobId, WireUp> jobs_;
  std::uint64_t ranks_alive_ = 0;
  std::optional<int> status_at_end_;  // of a death that the others outlive
  std::optional<int> status_;
  action::Terminate terminated_{};
  std::optional<std::string> abort_message_;

  std::optional<std::chrono::seconds> timeout_;
  std::string findings_;
  std::vector<std::string> interrupted_;  // "0-3 on a"
  bool signalled_ = false;
  bool host_lost_ = false;
  bool finished_ = false;
};

}  // namespace bugle::launcher
