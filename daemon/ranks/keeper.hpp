#pragma once

#include <deque>
#include <set>
#include <vector>

#include "daemon/ranks/keeper_link.hpp"
#include "daemon/ranks/session.hpp"
#include "runtime/os/processes.hpp"

namespace bugle::ranks {

// Where a scheduler has started one task for each rank, each task keeps its own. By local rank.
using Tasks = std::vector<KeeperLink::Peer>;

// The daemon's handle on a keeper, the small process that is the parent of one job's ranks. Each
// cleans up after the other's death.
class Keeper {
 public:
  // The host's, which keeps the launch's first job. It is forked from this process.
  Keeper(os::Loop& loop, const Session& session, Tasks tasks, const KeeperLink::Events& events);

  // A later job's. The host's keeper forks it, having no threads and little memory.
  Keeper(os::Loop& loop, Keeper& host, const Session& session, const KeeperLink::Events& events);

  const Session& session() const { return session_; }
  KeeperLink& parent_of(std::uint32_t local_rank) {
    return links_.at(links_.size() > 1 ? local_rank + 1 : 0);
  }
  bool childless() const;
  void await_starts();

  // The ranks and all that they have started.
  std::vector<os::Process> descendants() const;

  // After its death, or a task's.
  void kill_orphans(const std::set<pid_t>& agents) const;
  bool has_lost_a_task() const;

  // Its job is over here. `done` runs when nothing is left that was for that job alone.
  void retire(os::Task done);

  // It kills what it started and removes its session. The wait says whether it got that far.
  void dismiss();
  bool await_exit() { return links_.front().await_exit(); }

 private:
  void create_session();

  Session session_;
  os::Descriptor hold_;
  bool is_the_hosts_;
  std::deque<KeeperLink> links_;  // the keeper's, then any tasks'
};

}  // namespace bugle::ranks
