#pragma once

#include <memory>
#include <optional>

#include "daemon/daemon.hpp"
#include "launcher/first_job.hpp"
#include "launcher/lifecycle.hpp"
#include "launcher/running_jobs.hpp"
#include "launcher/spawns.hpp"
#include "launcher/streams/input.hpp"
#include "launcher/streams/output.hpp"
#include "launcher/stuck_report.hpp"
#include "launcher/timeline.hpp"
#include "launcher/user_signals.hpp"

namespace bugle::launcher {

// One run of bugle: the user's job and those that it spawns. It joins their plans, the daemons,
// the lifecycle and the user's streams.
class Launch {
 public:
  // Throws on bad input, with nothing started.
  Launch(const options::Request& request, const os::Origin& origin, Timeline timeline,
         const direct::Step* step = nullptr);

  // Exits the process with the job's status, once nothing of the job is left.
  [[noreturn]] void run(Daemon::Setup setup);

 private:
  void start_daemons(Daemon::Setup setup);
  void watch_for_delays();
  void on_message(DaemonId source, wire::Message message);
  void on_hello(DaemonId daemon);
  void on_hosts_known();
  void on_lost(const wire::Lost& lost);
  bool depends_on(DaemonId daemon) const;

  void on_planned(const Plan& plan);
  void start_first_job(Job job);
  void start(Job job, std::optional<Rank> awaited_by);
  void on_finished(DaemonId daemon, const wire::HostFinished& finished);

  void on_ending_signal(int signal);
  void on_daemon_signal(const wire::DaemonSignalled& news);
  void pass_on(DaemonId to, int signal, bool from_terminal);
  int for_ranks(int signal) const;

  void perform(const Actions& actions);
  void terminate(const action::Terminate& how);
  void note(const std::string& text);
  [[noreturn]] void conclude();

  const options::Request& request_;
  const os::Origin& origin_;
  Timeline timeline_;
  FirstJob first_job_;
  Lifecycle lifecycle_;
  os::Loop loop_;
  UserSignals signals_;
  streams::Output output_;
  std::unique_ptr<Daemons> daemons_;
  RunningJobs running_;
  std::optional<StuckReport> stuck_report_;  // while the daemons run
  std::optional<Spawns> spawns_;             // once the first job has started
  std::optional<streams::InputRelay> input_;
  std::optional<streams::TerminalSettings> terminal_;
  bool ranks_are_tasks_ = false;
  bool shut_down_ = false;
  int schedulers_signal_ = 0;
  os::Timer deadline_;
};

}  // namespace bugle::launcher
