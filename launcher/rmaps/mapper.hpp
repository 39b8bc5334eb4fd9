#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "launcher/ras/allocation.hpp"
#include "launcher/rmaps/policy.hpp"
#include "runtime/job/environment.hpp"
#include "runtime/job/placement.hpp"
#include "runtime/job/topology.hpp"
#include "runtime/mca/settings.hpp"

namespace bugle::rmaps {

struct Problem {
  const ras::Allocation* allocation = nullptr;
  const Policy* policy = nullptr;
  std::vector<std::optional<std::uint32_t>> ranks;  // for each program; empty: as many as fit
  std::vector<const Topology*> topologies;          // for each host; equal hosts share one pointer
  const Environment* environment = nullptr;         // for an inherited CUDA_/ROCR_VISIBLE_DEVICES
};

struct Mapped {
  std::string component;
  Placement placement;
};

// A job that does not fit is bad input, and the message says what to do.
Mapped place(const Problem& problem, const mca::Settings& settings);

}  // namespace bugle::rmaps
