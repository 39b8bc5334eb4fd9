#pragma once

#include <map>
#include <set>
#include <vector>

#include "daemon/ranks/keeper.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// Signals one job's ranks on this host, and all that they have started.
class ProcessGroups {
 public:
  ProcessGroups(os::Loop& loop, const Keeper& keeper)
      : keeper_(keeper), grace_(loop), orphans_(loop) {}

  void add(Rank rank, pid_t pid);
  void remove(Rank rank);
  const std::map<Rank, pid_t>& running() const { return running_; }
  bool any_running() const { return !running_.empty(); }

  // One `from_terminal` has reached this process's own group already.
  void signal(int number, bool from_terminal = false) const;

  // The signal now, and SIGKILL for whatever is left after the grace.
  void terminate(int number, std::chrono::milliseconds grace, bool from_terminal = false);
  bool terminating() const { return terminating_with_ != 0; }

  // Whether a rank's end may be the work of terminate(). Not so if it was already on its way out.
  bool was_terminated(Rank rank) const { return terminating() && !already_dying_.contains(rank); }

  // Nothing of the job is left.
  void forget() {
    grace_.cancel();
    orphans_.cancel();
  }

 private:
  void mind_orphans();
  void terminate_orphans() const;
  void kill_all();

  const Keeper& keeper_;
  std::map<Rank, pid_t> running_;
  std::set<pid_t> groups_;  // of every rank so far
  std::set<Rank> already_dying_;
  int terminating_with_ = 0;
  os::Timer grace_;
  os::Timer orphans_;
};

}  // namespace bugle::ranks
