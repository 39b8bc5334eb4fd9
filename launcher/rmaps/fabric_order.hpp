#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/fabric.hpp"
#include "launcher/rmaps/mapper.hpp"

namespace bugle::rmaps {

// The mean of the switch-to-switch hops from each rank to the next.
struct NeighbourHops {
  double with_topology = 0;
  double without_topology = 0;
};

// Lists the hosts under one switch together, and switches that are near each other in turn. Every
// mapping that walks through the hosts then gives them neighbouring ranks.
class FabricOrder {
 public:
  // Reorders `allocation`, if rmaps_fabric_topology is set.
  static std::optional<FabricOrder> apply(const mca::Settings& settings,
                                          ras::Allocation& allocation);

  // For the user, about the hosts that the topology lacks.
  std::vector<std::string> notes() const;

  // It places the job once more, on the hosts as they were given.
  NeighbourHops compare(Problem problem, const Placement& placement,
                        const mca::Settings& settings) const;

 private:
  FabricOrder(const std::string& path, const ras::Allocation& given);

  void reorder(std::vector<ras::Share>& shares) const;
  double mean_hops(const Placement& placement) const;

  std::string path_;
  fabric::Fabric fabric_;
  ras::Allocation given_;
  std::vector<fabric::SwitchId> switch_of_host_;
};

}  // namespace bugle::rmaps
