#pragma once

#include <map>

#include "daemon/pmi/wire_up.hpp"
#include "runtime/os/processes.hpp"

namespace bugle::ranks {

struct Examination {
  wire::HostState state;
  std::map<Rank, pid_t> at_work;  // each rank's own process, or the one that its script runs
};

// How far each running rank has got. `processes` are the keeper's descendants, parents first.
Examination examine(JobId job, const std::map<Rank, pid_t>& running,
                    const std::vector<os::Process>& processes, const pmi::WireUp& wire_up);

}  // namespace bugle::ranks
