#pragma once

#include <map>
#include <string>
#include <vector>

#include "fabric/fabric.hpp"
#include "fabric/scanner.hpp"

namespace bugle::fabric {

using Lane = std::uint8_t;

constexpr std::uint32_t max_lanes = 15;  // VL 15 is for management

// The virtual lane that a packet keeps from source to destination. All numbers are indices in
// Fabric::destinations().
struct LaneMap {
  explicit LaneMap(const Fabric& fabric) : by_destination(fabric.destinations().size()) {}

  std::vector<Lane> by_destination;

  // Sources that use another lane, by destination, as under OpenSM's DFSSSP.
  struct Exception {
    std::uint32_t source;
    Lane lane;
  };
  std::map<std::uint32_t, std::vector<Exception>> exceptions;
};

// Lines of "DLID VL [SLID...]". A destination with no line is on lane 0.
LaneMap parse_lane_map(const Fabric& fabric, Source source);

// These two are for maps without exceptions.
std::string format_lane_map(const Fabric& fabric, const LaneMap& lanes);

// For `opensm -Q -Y`: each destination's service level is its lane.
std::string format_qos_policy(const Fabric& fabric, const LaneMap& lanes);

}  // namespace bugle::fabric
