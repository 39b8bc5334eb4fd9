#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/os/descriptor.hpp"

// Neither library tells a receiver that its peer is gone, and not every starter ends the job. So
// each rank listens on a TCP port, and one that has waited long connects to it. The kernel keeps
// that connection in the backlog, however busy the peer is, and resets it when the peer dies.
namespace bugle::transport {

enum class Fate { alive, leaving, dead };

class Beacon {
 public:
  Beacon();

  std::uint16_t port() const;
  // Tells those who have connected by now that this rank is leaving.
  void say_goodbye();

 private:
  os::Descriptor listener_;
  std::vector<os::Descriptor> watchers_;
};

class Lifeline {
 public:
  // An empty `host` is this one.
  Lifeline(const std::string& host, const std::string& port);

  // A peer that cannot be reached counts as alive.
  Fate fate(std::chrono::milliseconds patience = {});

 private:
  void break_off(int error);

  os::Descriptor socket_;
  bool was_connected_ = false;
  Fate fate_ = Fate::alive;
};

}  // namespace bugle::transport
