#pragma once

#include <string>

#include "launcher/rmaps/mapper.hpp"
#include "runtime/job/placement.hpp"

namespace bugle::rmaps {

// Each host's packages and cores with the ranks on them, for people. Among many hosts, those that
// are alike are drawn once.
std::string draw(const Problem& problem, const Placement& placement);

}  // namespace bugle::rmaps
