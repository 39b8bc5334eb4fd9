#pragma once

#include <string>
#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// A fat tree's leaves are on level 0, and each of its cables joins two adjacent levels.
struct Levels {
  std::vector<std::uint32_t> of_switch;  // all 0 for any other fabric
  std::string objection;                 // why it is no fat tree

  bool is_tree() const { return objection.empty(); }
};

Levels find_levels(const Fabric& fabric);

}  // namespace bugle::fabric
