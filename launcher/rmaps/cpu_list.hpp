#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/job/topology.hpp"

namespace bugle::rmaps {

constexpr std::uint32_t max_cpus = 65536;

// Cores or hardware threads by hwloc's logical numbers, as --cpu-set and rank files name them.
struct CpuRange {
  std::optional<std::uint32_t> package;  // the numbers count cores within it
  std::uint32_t first = 0;
  std::optional<std::uint32_t> last;  // empty: all that there are
};
using CpuList = std::vector<CpuRange>;

// "0-3,8", "1:0-2", "0:*;1:0" or "P1"; nothing if it is malformed.
std::optional<CpuList> parse_cpu_list(std::string_view text);

// The CPUs of each listed `unit`, once and in the list's order; nothing if the host lacks one.
std::optional<std::vector<CpuSet>> resolve(const CpuList& list, const Topology& topology,
                                           Level unit);

CpuSet union_of(const std::vector<CpuSet>& sets);
CpuSet intersection_of(const CpuSet& one, const CpuSet& other);

}  // namespace bugle::rmaps
