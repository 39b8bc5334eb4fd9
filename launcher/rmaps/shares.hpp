#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "launcher/rmaps/machine.hpp"

namespace bugle::rmaps {

// An equal, contiguous share of the host for each rank; none if there are more ranks than `unit`s.
// No share is larger than a scheduler's task.
std::vector<CpuSet> equal_shares(const Machine& machine, Level unit, std::size_t ranks,
                                 std::optional<ras::TaskCpus> task);

}  // namespace bugle::rmaps
