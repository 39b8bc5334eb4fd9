#pragma once

#include <functional>
#include <vector>

#include "launcher/roll_call.hpp"

namespace bugle::launcher {

// Addresses beside those of single daemons.
constexpr DaemonId to_head = max_hosts + 1;  // what keeps daemon 0's books
constexpr DaemonId to_job = max_hosts + 2;   // all the hosts of the message's job

using OnMessage = std::function<void(DaemonId source, wire::Message)>;

// The daemons that a launch runs on: its own, or standing ones. Its messages come from the loop.
class Daemons {
 public:
  virtual ~Daemons() = default;

  // Of standing daemons, once they have sent a Welcome.
  virtual const RollCall& roll_call() const = 0;

  virtual void send(DaemonId to, wire::Message message) = 0;

  // Starts daemons on more hosts. Each ends in a Hello or a Lost.
  virtual void enlist(const std::vector<wire::Member>& members) = 0;

  // Returns when nothing of the launch is left, and ignores what is sent from then on.
  virtual void shut_down() = 0;
};

}  // namespace bugle::launcher
