#pragma once

#include <functional>
#include <optional>
#include <string>

#include "daemon/overlay/link.hpp"
#include "daemon/plm/starter.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::plm {

// A local process, such as ssh or srun, behind which daemons run. It keeps the agent's last words,
// which are all that can explain a daemon that never came.
class Agent {
 public:
  // Sees each line of its standard error, and returns whether it has dealt with it.
  using OnLine = std::function<bool(const std::string& line)>;

  Agent(os::Loop& loop, const os::Origin& origin, const AgentCommand& command, OnLine on_line);

  // Its standard output and input.
  overlay::Link::Ends take_streams() { return std::move(streams_); }

  pid_t pid() const { return pid_; }  // 0 once it has exited
  void on_exit(int wait_status);
  bool has_failed() const { return wait_status_.value_or(0) != 0; }

  // `what` happened, then how the agent ended if it has, and what it last said.
  std::string explain(const std::string& what);

  // For an agent that has brought no daemon.
  void interrupt() const;

  // For one whose daemon cleans up by itself, out of reach.
  void hang_up() const;

  // For a few seconds at most; then it is killed.
  void await_exit(std::chrono::steady_clock::time_point deadline);

 private:
  void read_complaints();
  void listen();

  std::string name_;
  bool ignores_signals_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
  overlay::Link::Ends streams_;
  os::Watch complaints_;
  std::string unfinished_line_;
  std::vector<std::string> last_lines_;
  OnLine on_line_;
};

}  // namespace bugle::plm
