#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/job/topology.hpp"

// A host's Omni-Path adapters (host fabric interfaces), as plain data.
namespace bugle::hfi {

using UnitId = std::uint32_t;  // the N of hfi1_N

struct Port {
  std::uint32_t number = 0;    // from 1
  std::string physical_state;  // "LinkUp", "Polling", "Offline"; empty if it cannot be read
  std::string state;           // "ACTIVE", "INIT", "DOWN"
  std::uint32_t lid = 0;       // its address, once the fabric manager has given it one
  std::uint64_t gid_prefix = 0;

  bool link_is_up() const { return physical_state == "LinkUp"; }
  bool is_active() const { return link_is_up() && lid > 0; }
  bool operator==(const Port&) const = default;
};

struct Unit {
  UnitId id = 0;
  std::uint32_t contexts = 0;
  std::uint32_t free_contexts = 0;
  std::optional<std::uint32_t> numa_node;
  CpuSet near;
  std::vector<Port> ports;  // ascending
  bool operator==(const Unit&) const = default;
};

using Units = std::vector<Unit>;  // ascending

}  // namespace bugle::hfi
