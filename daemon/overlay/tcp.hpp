#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "runtime/os/loop.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::overlay {

// One port on all of this host's addresses, IPv4 and IPv6, or on loopback alone.
struct Port {
  os::Descriptor socket;
  wire::Contact contact;
};

enum class Reach : std::uint8_t { this_host, network };

Port open_port(Reach reach = Reach::network);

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

// The peer's kernel answers these probes of an idle socket, whether or not its process runs.
void break_if_unanswered(int socket, std::chrono::seconds limit);
void probe_forever(int socket, std::chrono::seconds interval);
std::chrono::milliseconds time_since_answer(int socket);

}  // namespace bugle::overlay
