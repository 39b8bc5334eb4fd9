#pragma once

#include <map>
#include <vector>

#include "fabric/fabric.hpp"
#include "fabric/scanner.hpp"

namespace bugle::fabric {

// By multicast LID, the members' indices in Fabric::destinations().
using Groups = std::map<Lid, std::vector<std::uint32_t>>;

// Lines of "MLID MEMBER...", where a member is a LID or a port's GUID.
Groups parse_groups(const Fabric& fabric, Source source);

// A switch copies a packet to all its ports in the tree but the one by which it came.
struct MulticastTree {
  SwitchId root = 0;
  std::uint32_t depth = 0;
  std::map<SwitchId, std::vector<Port>> ports;  // ascending
};

// Shortest paths from each group's most central switch. Groups spread over equally good cables.
std::map<Lid, MulticastTree> span_groups(const Fabric& fabric, const Groups& groups);

}  // namespace bugle::fabric
