#pragma once

#include <map>
#include <set>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// Signals one job's ranks on this host, and all that they have started.
class ProcessGroups {
 public:
  // A rank that shares the terminal also shares the launcher's group, and is signalled alone.
  ProcessGroups(os::Loop& loop, pid_t keeper, bool shares_terminal)
      : keeper_(keeper), shares_terminal_(shares_terminal), grace_(loop) {}

  void add(Rank rank, pid_t pid);
  void remove(Rank rank);
  std::vector<Rank> running() const;
  bool any_running() const { return !running_.empty(); }

  void signal(int number) const;

  // The signal now, and SIGKILL for whatever is left after the grace.
  void terminate(int number, std::chrono::milliseconds grace);
  bool terminating() const { return terminating_with_ != 0; }

  // Whether a rank's end may be the work of terminate(). Not so if it was already on its way out.
  bool was_terminated(Rank rank) const { return terminating() && !already_dying_.contains(rank); }

  // Nothing of the job is left.
  void forget() { grace_.cancel(); }

 private:
  void send(pid_t leader, int number) const;
  void terminate_orphans() const;
  void kill_all();

  pid_t keeper_;
  bool shares_terminal_;
  std::map<Rank, pid_t> running_;
  std::set<pid_t> warned_groups_;
  std::set<Rank> already_dying_;
  int terminating_with_ = 0;
  os::Timer grace_;
};

}  // namespace bugle::ranks
