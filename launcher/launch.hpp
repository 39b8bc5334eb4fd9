#pragma once

#include <chrono>
#include <optional>

#include "daemon/daemon.hpp"
#include "launcher/lifecycle.hpp"
#include "launcher/planner.hpp"
#include "launcher/streams/input.hpp"
#include "launcher/streams/output.hpp"
#include "launcher/timeline.hpp"

namespace bugle::launcher {

// One run of bugle: it joins the planner, daemon 0, the lifecycle and the user's streams.
class Launch {
 public:
  // Throws on bad input, with nothing started.
  Launch(const options::Request& request, const os::Origin& origin, Timeline timeline,
         const direct::Step* step = nullptr);

  // Exits the process with the job's status, once nothing of the job is left.
  [[noreturn]] void run(Daemon::Setup setup);

 private:
  void start_daemons(Daemon::Setup setup);
  void show_progress();
  void on_message(DaemonId source, wire::Message message);
  void on_hello(wire::Hello hello);
  void on_lost(const wire::Lost& lost);
  void on_hosts_known();
  void print_plan(const Plan& plan);
  void start(Job job);
  void relay_input(const Job& job);
  void on_signal(os::Signal signal);
  void on_ending_signal(os::Signal signal);
  void on_daemon_signal(const wire::DaemonSignalled& news);
  int for_ranks(int signal) const;
  void perform(const Actions& actions);
  void note(const std::string& text);
  void flush_output();

  const options::Request& request_;
  const os::Origin& origin_;
  Timeline timeline_;
  Planner planner_;
  RollCall roll_call_;
  Lifecycle lifecycle_;
  os::Loop loop_;
  os::Signals signals_;
  streams::Output output_;
  std::optional<Daemon> daemon_;
  std::optional<streams::InputRelay> input_;
  std::optional<JobId> job_;
  InputMode input_mode_ = InputMode::none;
  bool rank_owns_keys_ = false;
  std::optional<streams::TerminalSettings> terminal_;
  bool awaits_hosts_ = true;
  bool gave_up_on_hosts_ = false;
  bool shut_down_ = false;
  bool was_interrupted_ = false;
  os::Signal last_signal_{};
  int schedulers_signal_ = 0;
  os::Timer signal_echo_;
  os::Timer progress_;
  os::Timer timeout_;
  os::Timer deadline_;
};

}  // namespace bugle::launcher
