#pragma once

#include <cstdint>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/job/topology.hpp"

namespace bugle {

// What one rank gets of its host.
struct Seat {
  CpuSet cpus;            // empty: unbound
  Environment variables;  // its GPUs and HFI units
  bool operator==(const Seat&) const = default;
};

// The seats of one host's ranks, in ascending rank order.
struct Layout {
  std::vector<Seat> seats;
  bool oversubscribed = false;  // more ranks than CPUs, so they must yield when idle
  bool operator==(const Layout&) const = default;
};

struct Placement {
  std::vector<std::uint32_t> app_sizes;  // each program's ranks follow the previous one's
  std::vector<HostIndex> host_of_rank;
  std::vector<Layout> layouts;                // each different one, once
  std::vector<std::uint32_t> layout_of_host;  // an idle host's has no seats
  std::uint32_t universe_size = 0;            // all slots, and never less than the job's size
};

}  // namespace bugle
