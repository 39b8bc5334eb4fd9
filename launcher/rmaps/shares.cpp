#include "launcher/rmaps/shares.hpp"

#include <algorithm>

namespace bugle::rmaps {
namespace {

// Neighbouring cores or hardware threads, and how many ranks share them out.
struct Region {
  std::vector<CpuSet> pieces;
  std::size_t ranks = 0;
};

std::vector<Region> regions_of(const Machine& machine, std::optional<Level> level, Level piece) {
  std::vector<Region> regions;
  for (const Machine::Object& object : machine.objects(level)) {
    Region& region = regions.emplace_back();
    for (const Machine::Object& each : machine.objects(piece)) {
      if (std::ranges::binary_search(object.cpus, each.cpus.front())) {
        region.pieces.push_back(each.cpus);
      }
    }
  }
  return regions;
}

// Spreads the ranks over the regions, and says whether each one's share fits inside a region.
bool spread(std::vector<Region>& regions, std::size_t ranks, std::size_t share) {
  for (std::size_t before = 0; ranks > 0 && ranks != before;) {
    before = ranks;
    for (Region& region : regions) {
      if (ranks > 0 && (region.ranks + 1) * share <= region.pieces.size()) {
        ++region.ranks;
        --ranks;
      }
    }
  }
  return ranks == 0;
}

// A scheduler that claims more CPUs than the host has cores is counting hardware threads.
std::size_t cores_for(const ras::TaskCpus& task, const Machine& machine) {
  const std::size_t cores = machine.objects(Level::core).size();
  const std::size_t threads = task.per_host > cores ? machine.whole().cpus.size() / cores : 1;
  return (task.per_task + threads - 1) / threads;
}

}  // namespace

std::vector<CpuSet> equal_shares(const Machine& machine, Level unit, std::size_t ranks,
                                 std::optional<ras::TaskCpus> task) {
  const Level piece = ranks <= machine.objects(Level::core).size() ? Level::core : unit;
  std::size_t share = ranks == 0 ? 0 : machine.objects(piece).size() / ranks;
  if (share == 0) return {};
  if (task) {
    share = std::min<std::size_t>(
        share, piece == Level::core ? cores_for(*task, machine) : task->per_task);
  }

  std::vector<Region> regions;
  for (const std::optional<Level> level :
       {{Level::numa}, {Level::package}, std::optional<Level>{}}) {
    regions = regions_of(machine, level, piece);
    if (spread(regions, ranks, share)) break;
  }

  std::vector<CpuSet> shares;
  const auto width = static_cast<std::ptrdiff_t>(share);
  for (const Region& region : regions) {
    auto first = region.pieces.begin();
    for (std::size_t rank = 0; rank < region.ranks; ++rank, first += width) {
      shares.push_back(union_of({first, first + width}));
    }
  }
  return shares;
}

}  // namespace bugle::rmaps
