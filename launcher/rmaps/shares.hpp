#pragma once

#include <cstddef>
#include <vector>

#include "launcher/rmaps/machine.hpp"

namespace bugle::rmaps {

// An equal, contiguous share of the host for each rank; none if there are more ranks than `unit`s.
std::vector<CpuSet> equal_shares(const Machine& machine, Level unit, std::size_t ranks);

}  // namespace bugle::rmaps
