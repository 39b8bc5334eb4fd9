// Each rank's host and CPUs, as a file gives them.

#include <map>

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/levels.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

void require_ranks(const RankList& list, std::size_t first, std::size_t count) {
  for (std::size_t rank = first; rank < first + count; ++rank) {
    if (rank >= list.entries.size() || list.entries[rank].rank != rank) {
      throw bad_input("{} does not place rank {}; add a line for it or ask for fewer ranks",
                      list.path, rank);
    }
  }
}

Placement place_on_hosts(const Problem& problem) {
  const RankList& list = problem.policy->rank_list;
  const std::vector<HostIndex> hosts = find_hosts(list, *problem.allocation);
  Seating seating(problem);
  std::size_t first = 0;
  for (const auto& ranks : problem.ranks) {
    const std::size_t count = ranks.value_or(std::max<std::size_t>(hosts.size() - first, 1));
    require_ranks(list, first, count);
    seating.add_listed(std::span(hosts).subspan(first, count));
    first += count;
  }
  return std::move(seating).finish();
}

CpuSet cpus_of(const Problem& problem, HostIndex host, const RankList::Entry& entry) {
  const RankList& list = problem.policy->rank_list;
  const Topology& topology = *problem.topologies[host];
  const Level unit = problem.policy->cpus.unit;
  if (const auto units = resolve(list.cpu_lists[entry.cpu_list], topology, unit)) {
    return union_of(*units);
  }
  throw bad_input(
      "{}:{}: slot= names CPUs that {} lacks; its usable {}s are numbered 0 to {}, and "
      "its packages 0 to {}",
      list.path, entry.line, problem.allocation->hosts[host].name, name_of(unit),
      topology.objects(unit).size() - 1, topology.objects(Level::package).size() - 1);
}

// Hosts with the same topology and the same CPU lists share a layout.
void bind_as_listed(const Problem& problem, Placement& placement) {
  const auto& entries = problem.policy->rank_list.entries;
  std::vector<std::vector<Rank>> ranks_of(placement.layout_of_host.size());
  for (Rank rank = 0; rank < placement.host_of_rank.size(); ++rank) {
    ranks_of[placement.host_of_rank[rank]].push_back(rank);
  }

  std::vector<Layout> layouts;
  std::map<std::pair<const Topology*, std::vector<std::uint32_t>>, std::uint32_t> known;
  for (HostIndex host = 0; host < ranks_of.size(); ++host) {
    std::vector<std::uint32_t> lists;
    for (const Rank rank : ranks_of[host]) lists.push_back(entries[rank].cpu_list);
    const auto [found, is_new] =
        known.try_emplace({problem.topologies[host], std::move(lists)}, known.size());
    if (is_new) {
      auto seat =
          layouts.emplace_back(placement.layouts[placement.layout_of_host[host]]).seats.begin();
      for (const Rank rank : ranks_of[host]) (seat++)->cpus = cpus_of(problem, host, entries[rank]);
    }
    placement.layout_of_host[host] = found->second;
  }
  placement.layouts = std::move(layouts);
}

Placement place_ranks(const Problem& problem) {
  Placement placement = place_on_hosts(problem);
  if (problem.policy->binding.to == Binding::To::list) bind_as_listed(problem, placement);
  return placement;
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {Mapping::By::rankfile}, "it needs --rankfile");
}

const mca::Component component{framework, "rank_file", 100,
                               "Each rank's host and CPUs, as a file gives them.", &open};

}  // namespace
}  // namespace bugle::rmaps
