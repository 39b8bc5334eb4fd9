#include "launcher/rmaps/mapper.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/gpus.hpp"

namespace bugle::rmaps {
namespace {

void hand_out_gpus(const Problem& problem, Placement& placement) {
  const Environment none;
  std::vector<bool> done(placement.layouts.size());
  for (HostIndex host = 0; host < placement.layout_of_host.size(); ++host) {
    const std::uint32_t index = placement.layout_of_host[host];
    Layout& layout = placement.layouts[index];
    if (done[index] || layout.seats.empty()) continue;
    done[index] = true;
    const Topology& topology = *problem.topologies[host];
    const Environment& launchers = problem.environment != nullptr ? *problem.environment : none;
    assign_gpus({topology, problem.allocation->hosts[host].name,
                 topology.granted_gpus ? *topology.granted_gpus : launchers},
                problem.policy->gpus_per_rank, layout.seats);
  }
}

std::size_t hash_of(const Layout& layout) {
  std::size_t hash = layout.seats.size();
  for (const Seat& seat : layout.seats) boost::hash_combine(hash, seat.cpus);
  return hash;
}

// Unlike hosts, or hosts with different programs, may still end up alike.
void merge_equal_layouts(Placement& placement) {
  std::vector<Layout> merged;
  std::vector<std::uint32_t> new_index;
  std::unordered_map<std::size_t, std::vector<std::uint32_t>> by_hash;
  for (Layout& layout : placement.layouts) {
    auto& candidates = by_hash[hash_of(layout)];
    auto same =
        std::ranges::find_if(candidates, [&](auto index) { return merged[index] == layout; });
    if (same == candidates.end()) {
      same = candidates.insert(same, static_cast<std::uint32_t>(merged.size()));
      merged.push_back(std::move(layout));
    }
    new_index.push_back(*same);
  }
  placement.layouts = std::move(merged);
  for (std::uint32_t& index : placement.layout_of_host) index = new_index[index];
}

}  // namespace

Mapped place(const Problem& problem, const mca::Settings& settings) {
  auto selected = framework.select(settings, problem.policy->mapping);
  Placement placement = selected.module->place(problem);
  if (problem.policy->gpus_per_rank > 0) hand_out_gpus(problem, placement);
  merge_equal_layouts(placement);
  return {std::move(selected.name), std::move(placement)};
}

}  // namespace bugle::rmaps
