#pragma once

#include <string>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "runtime/job/placement.hpp"

namespace bugle::direct {

// What one task tells daemon 0 of itself.
struct TaskFacts {
  std::string host;
  CpuSet cpus;
  std::string program;
};

// A Slurm step as a job that is already placed. Host 0 is rank 0's, and the rest follow in order of
// their first ranks, as the daemons are numbered.
struct Step {
  ras::Allocation allocation;
  Placement placement;
  bool runs_one_program = true;
};

Step step_of(const std::vector<TaskFacts>& tasks);

}  // namespace bugle::direct
