#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bugle::rmaps {

// The placement options as typed; empty where not given. The parameters rmaps_map_by,
// rmaps_rank_by, rmaps_bind_to and rmaps_oversubscribe fill in what these leave open.
struct Directives {
  std::string map_by;
  std::string rank_by;
  std::string bind_to;
  std::string cpu_set;
  std::string rankfile;
  std::optional<std::uint32_t> ranks_per_host;     // -N, --npernode
  std::optional<std::uint32_t> ranks_per_package;  // --npersocket
  std::optional<std::uint32_t> hydra_ppn;          // -ppn: blocks of this many, host after host
  std::optional<std::uint32_t> cpus_per_rank;
  std::uint32_t gpus_per_rank = 0;
  std::optional<bool> oversubscribe;
  bool use_hwthreads = false;
  bool no_local = false;
  bool wrap_around = false;  // hosts came in Hydra's spelling: past the slots, go round again
};

}  // namespace bugle::rmaps
