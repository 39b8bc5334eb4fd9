#pragma once

#include <span>

#include "fabric/engines/turn_set.hpp"

namespace bugle::fabric {

// A turn is vital to a route that has only one shortest path. This admits the vital turns of the
// routes from all hosts to `targets`, those of the most routes first, before any search can block
// them for the sake of a route that had a choice. It returns the share of their use that was
// refused.
double admit_vital_turns(const Fabric& fabric, const TurnIndex& index, const SpanningTree& tree,
                         std::span<const SwitchId> targets, TurnSet& turns);

}  // namespace bugle::fabric
