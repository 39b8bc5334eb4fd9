#pragma once

#include <vector>

#include "fabric/lanes.hpp"

namespace bugle::fabric {

// A Partition, by METIS. In a build without it, more than one part is bad input.
std::vector<Lane> partition(const Fabric& fabric, std::uint32_t parts);

}  // namespace bugle::fabric
