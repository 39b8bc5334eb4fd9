#pragma once

#include <sched.h>

#include <array>

#include "runtime/job/topology.hpp"

namespace bugle::os {

// The CPUs that this thread may run on.
inline CpuSet own_cpus() {
  std::array<cpu_set_t, 16> mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  CpuSet cpus;
  for (std::uint32_t cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE])) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace bugle::os
