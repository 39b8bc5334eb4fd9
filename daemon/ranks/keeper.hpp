#pragma once

#include <deque>
#include <vector>

#include "daemon/ranks/keeper_link.hpp"
#include "daemon/ranks/session.hpp"
#include "runtime/os/processes.hpp"

namespace bugle::ranks {

// Where a scheduler has started one task for each rank, each task keeps its own. By local rank.
using Tasks = std::vector<KeeperLink::Peer>;

// The daemon's handle on its keeper, the small process that is the parent of every rank. Each
// cleans up after the other's death.
class Keeper {
 public:
  // Forks. `on_childless` runs whenever the last rank, or the last of their orphans, may be gone.
  Keeper(os::Loop& loop, const Session& session, Tasks tasks, const os::Task& on_childless);

  const Session& session() const { return session_; }
  KeeperLink& parent_of(std::uint32_t local_rank) {
    return links_.at(links_.size() > 1 ? local_rank + 1 : 0);
  }
  bool childless() const;

  // The ranks and all that they have started.
  std::vector<os::Process> descendants() const;

  // Returns when the session, and every process that the keeper started, are gone.
  void clean_up();

 private:
  Session session_;
  std::deque<KeeperLink> links_;  // the keeper's, then any tasks'
};

}  // namespace bugle::ranks
