#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "launcher/rmaps/cpu_list.hpp"

namespace bugle::rmaps {

// A file that says where each rank goes: a rank file, or the file of --map-by seq.
struct RankList {
  struct Entry {
    Rank rank;
    std::uint32_t line;
    std::uint32_t host;      // in `hosts`
    std::uint32_t cpu_list;  // in `cpu_lists`
  };

  std::string path;
  std::vector<Entry> entries;      // in rank order
  std::vector<std::string> hosts;  // each once; "+n2" is the job's third host
  std::vector<CpuList> cpu_lists;  // each once; an empty one binds nothing
};

// Lines of "rank N=HOST slot=CPUS".
RankList read_rank_file(const std::string& path);

// One host a line.
RankList read_sequence_file(const std::string& path);

// The job's host for each entry. A host that the job lacks is an error with its line.
std::vector<HostIndex> find_hosts(const RankList& list, const ras::Allocation& allocation);

}  // namespace bugle::rmaps
