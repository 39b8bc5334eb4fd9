#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "daemon/ranks/keeper_protocol.hpp"
#include "daemon/ranks/session.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// The daemon's handle on its keeper, the small process that is the parent of every rank. Each
// cleans up after the other's death.
class Keeper {
 public:
  struct Events {
    std::function<void(const os::Spawned&)> spawned;
    std::function<void(int wait_status)> exited;
  };

  // Forks. `on_childless` runs whenever the last rank, or the last of their orphans, is gone.
  Keeper(os::Loop& loop, Session session, os::Task on_childless);

  const Session& session() const { return session_; }
  pid_t pid() const { return pid_; }
  int pmi_fd() const { return pmi_fd_; }
  bool childless() const { return childless_ && ordered_.empty(); }

  void spawn(const Order& order, Events events);

  // Returns when every rank, every descendant and the session are gone.
  void clean_up();

 private:
  void read();
  void take(const Report& report);

  Session session_;
  os::Task on_childless_;
  pid_t pid_ = 0;
  int pmi_fd_ = -1;
  os::Descriptor orders_;
  os::Watch reports_;
  std::string unread_;
  std::deque<Events> ordered_;
  std::unordered_map<pid_t, std::function<void(int)>> running_;
  bool childless_ = true;
};

}  // namespace bugle::ranks
