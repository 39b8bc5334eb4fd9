#pragma once

#include <functional>

#include "daemon/ranks/keeper_protocol.hpp"
#include "daemon/ranks/session.hpp"

namespace bugle::ranks {

constexpr auto keeper_name = "bugle-keeper";

struct KeeperEnds {
  int orders;
  int reports;
  int pmi_fd;  // open, and so reserved for each rank's PMI socket
};

// Above the descriptors that shell scripts name for themselves.
os::Descriptor reserve_pmi_fd();

// Starts ranks with `obey`, reaps them, and adopts their orphans. When the daemon's end of `orders`
// closes, whether by choice or by kill -9, it kills every descendant and returns.
void keep_ranks(const KeeperEnds& ends, const std::function<os::Spawned(const Order&)>& obey);

// The whole life of the keeper, in a fresh fork of the daemon. It ends by removing the session.
[[noreturn]] void run_keeper(const KeeperEnds& ends, const Session& session);

}  // namespace bugle::ranks
