#pragma once

#include "daemon/daemon.hpp"
#include "daemon/plm/preamble.hpp"

namespace bugle {

// The whole life of a daemon other than 0: it links to its starter, serves until that link closes,
// cleans up and exits. With a summons it calls in; else its standard streams are the link.
[[noreturn]] void run_bugled(const os::Origin& origin, const plm::Preamble& preamble,
                             ranks::Tasks tasks);

}  // namespace bugle
