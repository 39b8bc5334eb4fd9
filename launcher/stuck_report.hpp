#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launcher/first_job.hpp"
#include "launcher/inquest.hpp"
#include "launcher/lifecycle.hpp"
#include "launcher/running_jobs.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::launcher {

// Tells the user what a launch waits for: while its start is slow, when asked, and at --timeout.
class StuckReport {
 public:
  struct Subject {
    const options::Request& request;
    const Daemons& daemons;
    const FirstJob& first_job;
    const RunningJobs& running;
    const Lifecycle& lifecycle;
  };

  struct Events {
    std::function<void(const std::string&)> say;
    std::function<void(const std::string& findings)> timed_out;
  };

  StuckReport(os::Loop& loop, Subject subject, Events events);

  void hold_inquest();
  void on(DaemonId daemon, wire::HostState state);

 private:
  void show_progress();
  void on_time_limit();
  void close_inquest();

  Subject subject_;
  Events events_;
  std::optional<Inquest> inquest_;
  bool is_overdue_ = false;
  os::Timer progress_;
  os::Timer time_limit_;
  os::Timer inquest_deadline_;
};

}  // namespace bugle::launcher
