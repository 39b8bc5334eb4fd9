#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "runtime/wire/messages.hpp"

namespace bugle::overlay {

// One daemon's place in the tree that starts the daemons. Each daemon's descendants are numbered
// straight after it, so the way to any daemon follows from its number.
class BootTree {
 public:
  BootTree(DaemonId self, DaemonId starter, std::uint32_t descendants, std::uint32_t fan_out);

  DaemonId self() const { return self_; }
  DaemonId starter() const { return starter_; }
  std::uint32_t descendants() const { return descendants_; }

  // Each begins with a daemon that this one starts.
  const std::vector<wire::DaemonRange>& branches() const { return branches_; }

  DaemonId next_hop(DaemonId to) const;

  // For a daemon that daemon 0 starts out of turn.
  void reroute(DaemonId to, DaemonId via) { detours_[to] = via; }

 private:
  DaemonId self_;
  DaemonId starter_;
  std::uint32_t descendants_;
  std::vector<wire::DaemonRange> branches_;
  std::map<DaemonId, DaemonId> detours_;
};

}  // namespace bugle::overlay
