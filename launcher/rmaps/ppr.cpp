// The same number of ranks on each host, or on each object of a kind.

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/levels.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

using By = Mapping::By;

void add_program(Seating& seating, const Problem& problem, std::optional<std::uint32_t> ranks) {
  const Mapping& mapping = problem.policy->mapping;
  const auto object = mapping.by == By::ppr ? mapping.object : std::nullopt;
  const auto pattern = [&](const Room& room) {
    if (room.slot_limit == 0) return room.earlier;  // listed only to be kept free
    return room.earlier + mapping.count * (object ? room.objects : 1);
  };
  Rooms rooms = seating.next_rooms();
  const std::uint64_t most = rooms.space(pattern);
  if (ranks > most) {
    throw bad_input(
        "cannot place {} ranks at {} on each {}, which makes only {}; ask for fewer "
        "ranks or add hosts",
        *ranks, mapping.count, object ? name_of(*object) : "host", most);
  }
  rooms.expect(ranks ? *ranks : most);
  rooms.deal(pattern, everything);
  for (const Room& room : rooms.all()) {
    if (rooms.waiting() > 0 && room.ranks < pattern(room)) {
      throw rooms.refusal(room, pattern(room) - room.earlier,
                          problem.allocation->hosts[room.host].name);
    }
  }
  seating.add(rooms);
}

Placement place_pattern(const Problem& problem) {
  Seating seating(problem);
  for (const auto& ranks : problem.ranks) add_program(seating, problem, ranks);
  return std::move(seating).finish();
}

// Unless told otherwise, ppr:N:node binds to NUMA nodes, but to cores in a job of one or two ranks.
Placement place_ranks(const Problem& problem) {
  Placement placement = place_pattern(problem);
  const Policy& policy = *problem.policy;
  if (placement.host_of_rank.size() > 2 || policy.mapping.object || policy.binding.given) {
    return placement;
  }
  Policy narrow = policy;
  narrow.binding.object = policy.cpus.unit;
  Problem small = problem;
  small.policy = &narrow;
  return place_pattern(small);
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {By::ppr, By::per_host},
               "it needs --map-by ppr, -N or --npersocket");
}

const mca::Component component{framework, "ppr", 90,
                               "The same number of ranks on each host or object.", &open};

}  // namespace
}  // namespace bugle::rmaps
