#pragma once

#include "launcher/head/head.hpp"

namespace bugle::head {

// Daemons that one launch starts, and that end with it. Their head is in this process.
class OwnDaemons : public launcher::Daemons {
 public:
  OwnDaemons(os::Loop& loop, const os::Origin& origin, const ras::Allocation& allocation,
             Head::Setup setup, const launcher::OnMessage& on_message)
      : head_(loop, origin, allocation, std::move(setup), on_message),
        client_(head_.attach(on_message)) {}

  void start() { head_.start(); }

  const launcher::RollCall& roll_call() const override { return head_.roll_call(); }
  void enlist(const std::vector<wire::Member>& members) override { head_.enlist(members); }

  void send(DaemonId to, wire::Message message) override {
    if (!is_shut_down_) head_.send(client_, to, std::move(message));
  }

  void shut_down() override {
    is_shut_down_ = true;
    head_.shut_down();
  }

 private:
  Head head_;
  ClientId client_;
  bool is_shut_down_ = false;
};

}  // namespace bugle::head
