#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "daemon/ranks/keeper_protocol.hpp"
#include "runtime/os/loop.hpp"

namespace bugle::ranks {

// The daemon's end of the conversation with one process that starts and reaps ranks.
class KeeperLink {
 public:
  struct RankEvents {
    std::function<void(const os::Spawned&)> spawned;
    std::function<void(int wait_status)> exited;  // or stopped
  };

  struct Peer {
    std::string description;
    pid_t pid;
    int pmi_fd;  // where its ranks will have their PMI socket
    os::Descriptor orders;
    os::Descriptor reports;
  };

  // `on_childless` runs whenever its last rank, or the last of their orphans, is gone.
  KeeperLink(os::Loop& loop, Peer peer, os::Task on_childless);

  pid_t pid() const { return peer_.pid; }
  int pmi_fd() const { return peer_.pmi_fd; }
  bool childless() const { return childless_ && ordered_.empty(); }

  void spawn(const Order& order, RankEvents events);

  // The other end then kills all that it started.
  void close();

 private:
  void read();
  void take(const Report& report);

  Peer peer_;
  os::Task on_childless_;
  os::Watch reports_;
  std::string unread_;
  std::deque<RankEvents> ordered_;
  std::unordered_map<pid_t, std::function<void(int)>> running_;
  bool childless_ = true;
};

}  // namespace bugle::ranks
