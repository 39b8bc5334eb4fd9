// Times the choice of units for 256 ranks, and exits with 1 if any case takes a millisecond.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "transport/hfi/choice.hpp"

namespace {

using namespace bugle;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr std::uint32_t rank_count = 256;
constexpr std::uint32_t unit_count = 8;
constexpr std::uint32_t cpus_per_node = 64;
constexpr Microseconds target{1000};

// The `width` CPUs that include `cpu`.
CpuSet block_around(std::uint32_t cpu, std::uint32_t width) {
  CpuSet cpus(width);
  std::iota(cpus.begin(), cpus.end(), cpu / width * width);
  return cpus;
}

Microseconds median_time(std::uint32_t free_contexts, std::uint32_t cpus_per_rank) {
  hfi::Units units;
  for (hfi::UnitId id = 0; id < unit_count; ++id) {
    units.push_back({id,
                     64,
                     free_contexts,
                     id / 2,
                     block_around(id / 2 * cpus_per_node, cpus_per_node),
                     {{1, "LinkUp", "ACTIVE", id + 1}}});
  }
  std::vector<CpuSet> ranks;
  for (std::uint32_t rank = 0; rank < rank_count; ++rank) {
    ranks.push_back(block_around(rank, cpus_per_rank));
  }
  std::vector<Microseconds> times(101);
  for (auto& time : times) {
    const auto start = Clock::now();
    hfi::choose(units, ranks, {});
    time = Clock::now() - start;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

bool meets_target(std::string_view name, Microseconds time) {
  fmt::print("{} ranks, {} units, {}: {:.0f} us\n", rank_count, unit_count, name, time.count());
  return time < target;
}

}  // namespace

int main() {
  bool is_met = meets_target("bound to cores", median_time(64, 1));
  is_met &= meets_target("bound to NUMA nodes", median_time(64, cpus_per_node));
  is_met &= meets_target("eight to a context", median_time(4, 1));
  return is_met ? 0 : 1;
}
