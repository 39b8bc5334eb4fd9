#pragma once

#include <vector>

#include "fabric/fabric.hpp"

namespace bugle::fabric {

// Destinations at one switch that share their paths, and so one search.
struct Bundle {
  SwitchId target = 0;
  std::uint32_t round = 0;                  // among its switch's bundles
  std::uint32_t host_lids = 0;              // how many of the destinations are hosts'
  std::vector<std::uint32_t> destinations;  // indices in Fabric::destinations()
};

// A large fabric has so many targets that their loads even out with a few searches for each. So
// each switch gets its share of about `searches` bundles, and more if it has many cables to spread
// them on.
//
// The order is for routing: round by round, so that the loads so far are a fair sample of the final
// ones, and switches without hosts last, as their traffic counts for little.
std::vector<Bundle> bundle_destinations(const Fabric& fabric, std::size_t searches,
                                        bool with_switches);

}  // namespace bugle::fabric
