#pragma once

#include <span>
#include <vector>

#include "fabric/engines/loads.hpp"

namespace bugle::fabric {

// The way from every switch to one.
struct Paths {
  SwitchId target = 0;
  std::vector<ChannelId> next;  // by switch; `none` at the target, and where there is no way yet
  std::vector<SwitchId> order;  // from the target outwards
};

// Adds the routes from every host to so many LIDs at the target; a negative count takes them away.
void add_routes(const Fabric& fabric, const Paths& paths, double lids, Loads& loads);

// Fills in the column of the tables for a destination at the target.
void write_ports(const Fabric& fabric, const Paths& paths, const Destination& destination,
                 std::span<Port> ports);

// By switch.
std::vector<std::uint32_t> hops_of(const Fabric& fabric, const Paths& paths);

}  // namespace bugle::fabric
