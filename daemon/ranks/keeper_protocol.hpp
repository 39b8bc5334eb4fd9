#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"

// What a daemon and its keeper say on the socket between them.
namespace bugle::ranks {

// A rank's standard input, output and error, and its PMI socket.
using RankDescriptors = std::array<os::Descriptor, 4>;

struct Order {
  os::Command command;
  RankDescriptors descriptors;
};

void send_order(int socket, const Order& order);
std::optional<Order> receive_order(int socket);  // nothing once the daemon is gone

struct Report {
  enum class Kind : std::uint8_t { spawned, exited, childless };
  Kind kind;
  os::Spawned process;  // spawned, in the order asked; exited, its pid
  int wait_status = 0;
};

}  // namespace bugle::ranks
