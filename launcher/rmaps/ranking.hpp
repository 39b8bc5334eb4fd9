#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "launcher/rmaps/binder.hpp"
#include "runtime/job/ids.hpp"

namespace bugle::rmaps {

// Hosts take turns at the next ranks. These are how many one host takes at each of its turns.
using Turns = std::vector<std::uint32_t>;

// Sorts one host's spots from mapping order into rank order.
Turns rank_within_host(std::vector<Spot>& spots, const Machine& machine, const Ranking& ranking);

struct HostTurns {
  HostIndex host;
  std::span<const std::uint32_t> turns;
};

// Appends the host of each further rank.
void rank_across_hosts(std::vector<HostTurns> hosts, std::vector<HostIndex>& host_of_rank);

}  // namespace bugle::rmaps
