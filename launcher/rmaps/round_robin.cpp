// The usual mappings: by slot, by node, by a kind of object, or within a set of CPUs.

#include "launcher/rmaps/component.hpp"
#include "launcher/rmaps/seating.hpp"

namespace bugle::rmaps {
namespace {

using By = Mapping::By;

bool takes_turns(const Mapping& mapping) {
  return mapping.by == By::node || (mapping.by == By::object && mapping.span);
}

// Whether ranks go on to the next host, rather than fill slots that have no CPU left.
bool follows_cpus(const Policy& policy) {
  if (policy.binding.overload_allowed) return false;
  return policy.mapping.by == By::cpu_list ||
         (policy.mapping.by == By::object && policy.binding.to == Binding::To::object);
}

void distribute(Rooms& rooms, const Policy& policy) {
  const Mapping& mapping = policy.mapping;
  const Measure step = takes_turns(mapping) ? Measure(&Room::objects) : everything;
  // With no slots and no mapping to follow, nothing says to fill one host before the next.
  const bool spread = !mapping.given && std::ranges::none_of(rooms.all(), &Room::stated);
  const auto slots = [&](const Room& room) { return spread ? 0 : room.slots; };
  const auto bindable_slots = [&](const Room& room) {
    return std::min(slots(room), room.bindable);
  };
  const auto unstated_cores = [](const Room& room) { return room.stated ? 0 : room.cores; };

  rooms.deal(follows_cpus(policy) ? Measure(bindable_slots) : slots, step);
  rooms.even_out(unstated_cores, [](const Room&) { return 0; });
  rooms.deal(slots, step);
  rooms.even_out(everything,
                 [](const Room& room) { return room.stated ? room.slots : room.cores; });
}

void add_program(Seating& seating, const Policy& policy, std::optional<std::uint32_t> ranks) {
  const Mapping& mapping = policy.mapping;
  Rooms rooms = seating.next_rooms();
  const auto usual = [&](const Room& room) { return rooms.usual_level(room); };
  // A list of CPUs asks for one rank for each of them, however many hosts there are.
  const bool listed = mapping.by == By::cpu_list;
  const std::uint64_t most = listed ? rooms.all().front().cores : rooms.space(everything);
  rooms.expect(ranks ? *ranks : std::min(rooms.space(usual), most));

  if (takes_turns(mapping) && mapping.oversubscribe == true) {
    rooms.deal(everything, &Room::objects);
  } else if (!ranks && !listed) {
    rooms.deal(usual, everything);
  }
  distribute(rooms, policy);
  seating.add(rooms);
}

Placement place_ranks(const Problem& problem) {
  Seating seating(problem);
  for (const auto& ranks : problem.ranks) add_program(seating, *problem.policy, ranks);
  return std::move(seating).finish();
}

mca::Offer<Mapper> open(const mca::Settings&, const Mapping& mapping) {
  return offer({&place_ranks}, mapping, {By::slot, By::node, By::object, By::cpu_list},
               "another kind of mapping was asked for");
}

const mca::Component component{framework, "round_robin", 10,
                               "Fills slots, or goes round hosts, packages, caches or cores.",
                               &open};

}  // namespace
}  // namespace bugle::rmaps
