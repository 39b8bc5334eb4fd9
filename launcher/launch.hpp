#pragma once

#include <memory>
#include <optional>

#include "daemon/daemon.hpp"
#include "launcher/inquest.hpp"
#include "launcher/lifecycle.hpp"
#include "launcher/spawns.hpp"
#include "launcher/streams/input.hpp"
#include "launcher/streams/output.hpp"
#include "launcher/timeline.hpp"
#include "launcher/user_signals.hpp"

namespace bugle::launcher {

// One run of bugle: the user's job and those that it spawns. It joins the planner, the daemons,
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
  void on_message(DaemonId source, wire::Message message);
  void dispatch(DaemonId source, wire::Message& message);
  void on_hello(DaemonId daemon);
  void on_lost(const wire::Lost& lost);
  void on_hosts_known();
  void plan_again();
  bool depends_on(DaemonId daemon) const;
  void start_first_job();
  void start(Job job, std::optional<Rank> awaited_by);
  void relay_input(const Job& job);
  void on_finished(DaemonId daemon, const wire::HostFinished& finished);

  std::string what_it_awaits() const;
  void show_progress();
  void hold_inquest();
  void close_inquest();

  void on_ending_signal(int signal);
  void on_daemon_signal(const wire::DaemonSignalled& news);
  void pass_on(DaemonId to, int signal, bool from_terminal);
  int for_ranks(int signal) const;

  void perform(const Actions& actions);
  void show_plan(const Plan& plan);
  void note(const std::string& text);
  void flush_output();

  const options::Request& request_;
  const os::Origin& origin_;
  Timeline timeline_;
  std::optional<Planner> planner_;  // on standing daemons, once their hosts are known
  Lifecycle lifecycle_;
  os::Loop loop_;
  UserSignals signals_;
  streams::Output output_;
  std::unique_ptr<Daemons> daemons_;
  std::optional<Admission> admission_;
  std::optional<Spawns> spawns_;  // once the first job has started
  Inquest::Hosts running_;
  std::map<JobId, std::string> job_names_;
  std::optional<streams::InputRelay> input_;
  InputMode input_mode_ = InputMode::none;
  std::optional<streams::TerminalSettings> terminal_;
  std::optional<Inquest> inquest_;
  bool awaits_hosts_ = true;
  bool gave_up_on_hosts_ = false;
  bool is_overdue_ = false;
  bool shut_down_ = false;
  int schedulers_signal_ = 0;
  os::Timer progress_;
  os::Timer timeout_;
  os::Timer inquest_deadline_;
  os::Timer deadline_;
};

}  // namespace bugle::launcher
