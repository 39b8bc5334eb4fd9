#pragma once

#include <span>
#include <string>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// The switch that each host is under, or `none`. An adapter belongs to the host that the first word
// of its description names, as in "node7 mlx5_0"; of several, the first by description counts.
std::vector<SwitchId> find_switches(const Fabric& fabric, std::span<const std::string> host_names);

// Each switch of `wanted` once, from the first on, so that each is near the one before.
std::vector<SwitchId> tour_of(const Fabric& fabric, std::span<const SwitchId> wanted);

// The hops from each switch of `stops` to the next, added up.
std::uint64_t hops_along(const Fabric& fabric, std::span<const SwitchId> stops);

}  // namespace bugle::fabric
