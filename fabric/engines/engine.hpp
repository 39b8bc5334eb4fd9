#pragma once

#include <functional>
#include <string>

#include "fabric/lanes.hpp"
#include "fabric/progress.hpp"
#include "fabric/tables.hpp"
#include "runtime/mca/framework.hpp"

namespace bugle::fabric {

// Cuts the switches into so many compact parts with about as many hosts each.
using Partition = std::vector<Lane> (*)(const Fabric&, std::uint32_t parts);

struct Context {
  const Fabric* fabric = nullptr;  // none, when bugle-info asks
  Partition partition = nullptr;   // only a program that routes links METIS
};

struct Routes {
  Tables tables;
  LaneMap lanes;
  bool covers_switches;  // the engine vouches for traffic to and from switches as well
};

class Engine {
 public:
  virtual ~Engine() = default;
  virtual Routes route(const Progress& progress) const = 0;
};

inline constexpr mca::Framework<Engine, Context> framework{
    "fabric", "Computes an InfiniBand fabric's forwarding tables, for bugle-fabric."};

}  // namespace bugle::fabric
