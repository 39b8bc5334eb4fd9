#pragma once

#include <span>
#include <string>

#include "runtime/job/ids.hpp"
#include "runtime/job/placement.hpp"
#include "runtime/job/topology.hpp"

namespace bugle::rmaps {

// "rank 3", "ranks 0-3,8", or the two ends of a list that is too long to read.
std::string describe_ranks(std::span<const Rank> ranks);

// A heading, and then rows of cores with the ranks on them. `ranks` has one for each seat.
std::string picture_of_host(const std::string& name, const Topology& topology, const Layout& layout,
                            std::span<const Rank> ranks);

}  // namespace bugle::rmaps
