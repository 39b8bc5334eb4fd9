// One rank for each mention of a host, in order.

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

std::vector<HostIndex> sequence_of(const Problem& problem, std::size_t app) {
  const Policy& policy = *problem.policy;
  const ras::Allocation& allocation = *problem.allocation;
  std::vector<HostIndex> sequence = policy.mapping.file.empty()
                                        ? allocation.apps[app].sequence
                                        : find_hosts(policy.rank_list, allocation);
  if (policy.mapping.no_local) std::erase(sequence, allocation.this_host);
  return sequence;
}

Placement place_ranks(const Problem& problem) {
  Seating seating(problem);
  std::vector<HostIndex> sequence;
  std::span<const HostIndex> left;
  for (std::size_t app = 0; app < problem.ranks.size(); ++app) {
    // Programs that have the same list take their parts of it one after the other.
    if (auto own = sequence_of(problem, app); own != sequence) left = sequence = std::move(own);
    const std::size_t ranks = problem.ranks[app].value_or(std::max<std::size_t>(left.size(), 1));
    if (ranks > left.size()) {
      throw bad_input(
          "--map-by seq needs a host for each of {} ranks, but has {}; list more hosts "
          "or ask for fewer ranks",
          ranks, left.size());
    }
    seating.add_listed(left.first(ranks));
    left = left.subspan(ranks);
  }
  return std::move(seating).finish();
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {Mapping::By::seq}, "it needs --map-by seq");
}

const mca::Component component{framework, "seq", 60, "One rank for each line of a list of hosts.",
                               &open};

}  // namespace
}  // namespace bugle::rmaps
