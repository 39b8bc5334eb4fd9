#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/job/environment.hpp"
#include "runtime/job/placement.hpp"
#include "runtime/job/topology.hpp"

namespace bugle::rmaps {

struct GpuHost {
  const Topology& topology;
  const std::string& name;
  const Environment& inherited;
};

// Gives each seat `count` GPUs: the nearest, as long as none serves more ranks than it must.
void assign_gpus(const GpuHost& host, std::uint32_t count, std::vector<Seat>& seats);

}  // namespace bugle::rmaps
