#pragma once

#include <functional>
#include <string>

#include "daemon/pmi/conversation.hpp"
#include "runtime/os/outbox.hpp"

namespace bugle::pmi {

// The daemon's end of one rank's PMI_FD.
class PmiSocket {
 public:
  using OnFault = std::function<void(const std::string& fault)>;

  PmiSocket(os::Loop& loop, os::Descriptor socket, const JobContext& job, Rank rank,
            std::uint32_t app, OnFault on_fault, os::Task on_closed);

  // Serves what the rank sent just before it exited: an abort does not wait for an answer.
  void drain();

  bool is_open() const { return static_cast<bool>(socket_); }
  bool is_used() const { return is_used_; }

 private:
  void listen();
  void read();

  os::Watch socket_;
  os::Outbox outbox_;
  Conversation conversation_;
  OnFault on_fault_;
  os::Task on_closed_;
  bool listening_ = false;
  bool is_used_ = false;
};

}  // namespace bugle::pmi
