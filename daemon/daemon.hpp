#pragma once

#include <optional>

#include "daemon/jobs.hpp"
#include "daemon/node.hpp"
#include "runtime/os/signals.hpp"

namespace bugle {

// One host's daemon: a node among the others, and the ranks of any number of jobs. Daemon 0 lives
// inside the launcher; the rest are bugled.
class Daemon {
 public:
  struct Setup {
    Node::Setup node;
    ranks::Tasks tasks = {};  // of this host, in a direct launch
  };

  // From here on, shut_down() must be called. Daemon 0 has a `launcher`, and may take clients.
  Daemon(os::Loop& loop, const os::Origin& origin, Setup setup, wire::Boot boot,
         const overlay::Router::Deliver& launcher, overlay::Switchboard::Opened on_client = {});

  // Ends with a Hello to the launcher. `uplink` is the boot link to this daemon's starter.
  void start(overlay::Link* uplink);

  Node& node() { return node_; }

  // Returns when no process or file is left, here or on the hosts that this daemon started. The
  // process then exits without unwinding, since OpenPMIx's threads live as long as it does.
  void shut_down();

 private:
  void say_hello(const Survey& survey);

  const os::Origin& origin_;
  Node node_;
  os::Signals child_exits_;
  Jobs jobs_;
};

}  // namespace bugle
