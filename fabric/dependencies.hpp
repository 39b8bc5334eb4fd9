#pragma once

#include <vector>

#include "fabric/turn_index.hpp"

namespace bugle::fabric {

// For each turn, a bit for each kind of traffic that takes it.
// Stores to bytes might alias anything, which slows the loops around them.
using Dependencies = std::vector<std::uint16_t>;

// A cycle among the turns that have any of the `traffic` bits, or nothing. It is the shortest
// through one of its channels.
std::vector<ChannelId> find_cycle(const Fabric& fabric, const TurnIndex& turns,
                                  const Dependencies& dependencies, std::uint8_t traffic);

}  // namespace bugle::fabric
