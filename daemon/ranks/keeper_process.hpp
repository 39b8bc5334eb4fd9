#pragma once

#include "daemon/ranks/session.hpp"

namespace bugle::ranks {

struct KeeperEnds {
  int orders;
  int reports;
  int pmi_fd;  // open, and so reserved for each rank's PMI socket
};

// The whole life of the keeper, in a fresh fork of the daemon. It starts and reaps the ranks, and
// adopts their orphans. When the daemon's end of `orders` closes, whether by choice or by
// kill -9, it kills every descendant and removes the session.
[[noreturn]] void run_keeper(const KeeperEnds& ends, const Session& session);

}  // namespace bugle::ranks
