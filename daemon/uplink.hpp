#pragma once

#include <memory>

#include "daemon/overlay/switchboard.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle {

// A link towards daemon 0: a new daemon's to its starter, or a client's to standing daemons.
class Uplink {
 public:
  Uplink(os::Loop& loop, const wire::Key& key, DaemonId self, overlay::Link::Events events)
      : loop_(loop),
        key_(key),
        self_(self),
        events_(std::move(events)),
        switchboard_(loop, key, self),
        deadline_(loop) {}

  // The streams move to private descriptors, so that nothing else can write to them.
  void use_standard_streams();

  // If daemon 0 cannot be reached, the link closes with a fault that says where it was sought.
  void call(const wire::Contact& root, overlay::Purpose purpose);

  overlay::Link& link() { return *link_; }

 private:
  os::Loop& loop_;
  wire::Key key_;
  DaemonId self_;
  overlay::Link::Events events_;
  overlay::Switchboard switchboard_;
  std::unique_ptr<overlay::Link> link_;
  os::Timer deadline_;
};

}  // namespace bugle
