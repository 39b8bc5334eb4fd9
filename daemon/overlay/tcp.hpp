#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "runtime/os/loop.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::overlay {

// One port on all of this host's addresses, IPv4 and IPv6.
struct Port {
  os::Descriptor socket;
  wire::Contact contact;
};

Port open_port();

// Those that another host might reach.
std::vector<std::string> own_addresses();

class Listener {
 public:
  Listener(os::Loop& loop, Port port, std::function<void(os::Descriptor)> on_connection);

  const wire::Contact& contact() const { return contact_; }

 private:
  void accept();

  os::Watch socket_;
  os::Timer pause_;
  wire::Contact contact_;
  std::function<void(os::Descriptor)> on_connection_;
};

// Begins to connect. Reading tells how it went, and writes wait until then. None if it cannot.
os::Descriptor connect_to(const std::string& address, std::uint16_t port);

// The peer's kernel answers the probes, so a daemon that is only stopped does not count as lost.
void watch_for_silence(const os::Descriptor& socket, std::chrono::seconds timeout);

}  // namespace bugle::overlay
