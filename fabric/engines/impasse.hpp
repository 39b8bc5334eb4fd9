#pragma once

#include "fabric/engines/loads.hpp"
#include "fabric/engines/paths.hpp"
#include "fabric/engines/turn_set.hpp"

namespace bugle::fabric {

// Finds a way for the switches that a search left out, because each turn onto their neighbours'
// paths is blocked. It gives a neighbour another path, and failing that sends the switch, but not
// the rest, along the tree, whose paths to the target `turns` must allow.
void resolve_impasse(const Fabric& fabric, const SpanningTree& tree, const Loads& loads,
                     TurnSet& turns, Paths& paths);

}  // namespace bugle::fabric
