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
  // For a new keeper, the arguments are its session's folders, and the first two descriptors are
  // its ends of `orders` and `reports`.
  enum class Kind : std::uint8_t { rank, keeper };
  os::Command command;
  RankDescriptors descriptors;
  Kind kind = Kind::rank;
};

void send_order(int socket, const Order& order);
std::optional<Order> receive_order(int socket);  // nothing once the daemon is gone

struct Report {
  enum class Kind : std::uint8_t { born, spawned, exited, childless, done };
  Kind kind;
  os::Spawned process;  // born, the keeper itself; spawned, in the order asked; exited, its pid
  int wait_status = 0;
};

}  // namespace bugle::ranks
