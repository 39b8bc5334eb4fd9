#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/job/environment.hpp"

namespace bugle {

// The operating system's CPU numbers, ascending.
using CpuSet = std::vector<std::uint32_t>;

enum class Level : std::uint8_t { package, numa, l3cache, l2cache, l1cache, core, hwthread };
constexpr std::size_t level_count = 7;

enum class GpuVendor : std::uint8_t { nvidia, amd };

struct Gpu {
  GpuVendor vendor;
  CpuSet near;
  bool operator==(const Gpu&) const = default;
};

// What placement needs of hwloc's view of a host: only the CPUs that the job may use. Plain data,
// so that it is small on the wire and equal hosts compare equal.
struct Topology {
  std::array<std::vector<CpuSet>, level_count> levels;  // objects in hwloc's logical order
  std::vector<Gpu> gpus;                                // in PCI bus order
  // CUDA_VISIBLE_DEVICES and its kin, where a scheduler sets them for each host apart.
  std::optional<Environment> granted_gpus = {};

  const std::vector<CpuSet>& objects(Level level) const {
    return levels.at(static_cast<std::size_t>(level));
  }
  bool operator==(const Topology&) const = default;
};

}  // namespace bugle
