#pragma once

#include <deque>
#include <functional>
#include <optional>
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
    pid_t pid;   // 0 until it has said
    int pmi_fd;  // where its ranks will have their PMI socket
    os::Descriptor orders;
    os::Descriptor reports;
  };

  struct Events {
    os::Task childless;  // whenever its last rank, or the last of their orphans, is gone
    std::function<void(const Error&)> lost;
  };

  KeeperLink(os::Loop& loop, Peer peer, Events events);

  pid_t pid() const { return peer_.pid; }
  int pmi_fd() const { return peer_.pmi_fd; }
  bool childless() const { return childless_ && ordered_.empty(); }
  bool is_lost() const { return fault_.has_value(); }

  void send(const Order& order);
  void spawn(const Order& order, RankEvents events);

  // Takes the reports on all ranks ordered so far.
  void await_starts(std::chrono::steady_clock::time_point deadline);

  // The other end then kills all that it started, and exits.
  void dismiss();
  void retire(os::Task on_exit);

  // After dismiss(): whether it cleaned up.
  bool await_exit();

 private:
  void read();
  void take(std::string_view bytes);
  void take(const Report& report);
  void on_closed();

  Peer peer_;
  Events events_;
  os::Task on_retired_;
  std::optional<Error> fault_;
  bool is_dismissed_ = false;
  bool has_cleaned_up_ = false;
  os::Watch reports_;
  std::string unread_;
  std::deque<RankEvents> ordered_;
  std::unordered_map<pid_t, std::function<void(int)>> running_;
  bool childless_ = true;
};

}  // namespace bugle::ranks
