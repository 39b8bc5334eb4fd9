#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/overlay/link.hpp"
#include "runtime/os/this_process.hpp"

namespace bugle::plm {

// What a new daemon reads first on its standard input. The key is never on a command line.
struct Preamble {
  wire::Key key;
  std::array<unsigned char, 4> daemon;  // little-endian
};

// The local process, such as ssh, behind which one daemon runs, and the link through it.
class Agent {
 public:
  struct Plan {
    std::vector<std::string> command;
    DaemonId self;
    DaemonId daemon;
    wire::Key key;
    std::chrono::seconds timeout;
  };

  struct Events {
    std::function<void(overlay::Link&)> ready;
    std::function<void(std::string_view frame)> frame;
    std::function<void(const std::string& reason)> lost;  // at most once
  };

  Agent(os::Loop& loop, const os::Origin& origin, const Plan& plan, Events events);

  pid_t pid() const { return pid_; }  // 0 once it has exited

  void on_daemon_reported() { deadline_.cancel(); }
  void on_exit(int wait_status);

  // A daemon cleans up and exits when its link closes. An agent with no daemon yet is killed.
  void dismiss();

 private:
  void read_complaints();
  void on_link_closed(const std::string& fault);
  void report(const std::string& what);
  std::string describe_exit() const;

  Events events_;
  std::string name_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
  std::optional<overlay::Link> link_;
  bool link_closed_ = false;
  os::Watch complaints_;
  std::string last_words_;
  os::Timer deadline_;
};

}  // namespace bugle::plm
