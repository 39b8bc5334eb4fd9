#pragma once

#include <cstdint>
#include <vector>

#include "routed/routing.hpp"
#include "runtime/wire/messages.hpp"

namespace bugle::overlay {

// Some of the daemons, as ascending ranges.
using Participants = std::vector<wire::DaemonRange>;

Participants as_participants(std::vector<DaemonId> daemons);
Participants participants_of(const Job& job);

bool takes_part(const Participants& participants, DaemonId daemon);

// Among `top` and its descendants in the routed tree. The work follows the size of that subtree.
std::uint32_t count_under(const routed::Routing& routing, DaemonId top,
                          const Participants& participants);

}  // namespace bugle::overlay
