#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/job/ids.hpp"

namespace bugle {

// Which host each rank is on, in a size that follows the map's irregularity, not the job's size.
struct RankMap {
  // `ranks_each` consecutive ranks on each of `hosts` consecutive hosts, `rounds` times over.
  struct Run {
    HostIndex first_host;
    std::uint32_t hosts;
    std::uint32_t ranks_each;
    std::uint32_t rounds;
  };
  std::vector<Run> runs;
};

RankMap compress(std::span<const HostIndex> host_of_rank);
std::vector<HostIndex> expand(const RankMap& map);

// PMI_process_mapping, which numbers hosts in order of first use. Readers repeat it to the job's
// size, so only one period is written.
std::string process_mapping(std::span<const HostIndex> host_of_rank);

}  // namespace bugle
