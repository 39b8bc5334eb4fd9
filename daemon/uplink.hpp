#pragma once

#include <list>

#include "daemon/overlay/link.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle {

// A daemon's boot link to its starter.
class Uplink {
 public:
  Uplink(os::Loop& loop, const wire::Key& key, DaemonId self, overlay::Link::Events events)
      : loop_(loop), key_(key), self_(self), events_(std::move(events)), deadline_(loop) {}

  // The streams move to private descriptors, so that nothing else can write to them.
  void use_standard_streams();

  // Tries all of daemon 0's addresses at once, and keeps the first that proves itself.
  void call(const wire::Contact& starter);

  overlay::Link& link() { return *chosen_; }

 private:
  void add(overlay::Link::Ends ends, std::optional<DaemonId> called);
  void on_ready(overlay::Link& link, DaemonId starter);
  void on_closed(const overlay::Link& link, const std::string& fault);
  [[noreturn]] void give_up() const;

  os::Loop& loop_;
  wire::Key key_;
  DaemonId self_;
  overlay::Link::Events events_;
  std::list<std::optional<overlay::Link>> links_;
  std::size_t calls_left_ = 0;
  wire::Contact called_;
  overlay::Link* chosen_ = nullptr;
  os::Timer deadline_;
};

}  // namespace bugle
